/* Starts many processes at once, each with a writer and a reader on the same topics, and reports
 * what it costs them to find each other and then to stay idle. */
#include "bench/common/clock.h"
#include "bench/common/option.h"
#include "bench/common/process.h"
#include "bench/common/report.h"
#include "bench/scale/node.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_NODES 200
#define POLL_US 20000 /* so seldom that the nodes' polling takes little from their discovery */

static const char usage[] =
    "usage: nodes-NAME COUNT SECONDS\n"
    "Reports the time until COUNT processes have all matched. After a fifth of SECONDS to settle,\n"
    "it reports the CPU that they use together for SECONDS, and their mean resident memory.\n";

static pid_t nodes[MAX_NODES];

/* Closes its standard output once it has every match, its own included, and waits to be killed. */
static _Noreturn void run_node(uint64_t count)
{
    node_open();
    for (unsigned topic = 0; topic < NODE_TOPICS; topic++) {
        char name[32];
        snprintf(name, sizeof name, "plant/sensor%02u", topic);
        node_add_topic(topic, name);
    }
    for (unsigned topic = 0; topic < NODE_TOPICS; topic++)
        while (node_matches(topic) < 2 * count)
            usleep(POLL_US);
    close(STDOUT_FILENO);
    for (;;)
        pause();
}

/* Each node runs the program afresh, so that it loads its libraries as a real one would. */
static pid_t start_node(char **argv, int output)
{
    pid_t parent = getpid(), node = fork();
    if (node > 0)
        return node;
    if (node == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(output, STDOUT_FILENO) >= 0)
        execl("/proc/self/exe", argv[0], argv[1], "node", NULL);
    err(EXIT_FAILURE, "cannot start a node");
}

static int64_t time_to_match(char **argv, uint64_t count)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        err(EXIT_FAILURE, "cannot make a pipe");
    int64_t began = bora_bench_now();
    for (uint64_t i = 0; i < count; i++)
        nodes[i] = start_node(argv, ends[1]);
    close(ends[1]);
    if (read(ends[0], &(char){0}, 1) != 0)
        errx(EXIT_FAILURE, "a node has written to its standard output");
    return bora_bench_now() - began;
}

static int64_t cpu_time(uint64_t count)
{
    int64_t sum = 0;
    for (uint64_t i = 0; i < count; i++) {
        clockid_t clock;
        struct timespec time;
        if (waitpid(nodes[i], NULL, WNOHANG) != 0 || clock_getcpuclockid(nodes[i], &clock) != 0 ||
            clock_gettime(clock, &time) < 0)
            errx(EXIT_FAILURE, "a node has ended");
        sum += time.tv_sec * BORA_SECOND + time.tv_nsec;
    }
    return sum;
}

int main(int argc, char **argv)
{
    uint64_t count;
    double seconds;
    bool valid = argc == 3 && bora_option_integer("COUNT", argv[1], 1, MAX_NODES, &count);
    if (valid && !strcmp(argv[2], "node"))
        run_node(count);
    if (!valid || !bora_option_real("SECONDS", argv[2], 0.1, 1e5, &seconds))
        bora_misuse(usage);
    int64_t matching = time_to_match(argv, count), idle = (int64_t)(seconds * BORA_SECOND);
    bora_bench_sleep_until(bora_bench_now() + idle / 5);
    int64_t began = bora_bench_now(), cpu = cpu_time(count);
    bora_bench_sleep_until(began + idle);
    cpu = cpu_time(count) - cpu + 1; /* rounded up, since the report divides by it */
    double percent = 100 * (double)cpu / (double)(bora_bench_now() - began), kib = 0;
    for (uint64_t i = 0; i < count; i++)
        kib += bora_bench_resident_kib(nodes[i]) / (double)count;
    for (uint64_t i = 0; i < count; i++) /* so that none reports the end of the others */
        kill(nodes[i], SIGSTOP);
    for (uint64_t i = 0; i < count; i++)
        kill(nodes[i], SIGKILL);
    while (wait(NULL) > 0) {
    }
    json_t *report = json_pack("{sf sf sf}", "ms", (double)matching / 1e6, "percent", percent,
                               "resident_kib", kib);
    return bora_report_print(report, true) ? EXIT_SUCCESS : EXIT_FAILURE;
}
