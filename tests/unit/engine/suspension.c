/* Suspends each engine thread at arbitrary instructions, and has a SCHED_FIFO thread write and take
 * meanwhile. A call that waited for that thread would never return, since only the caller resumes
 * it. The engine runs in a child, which this process stops thread by thread through ptrace. */
#include "engine/base/util.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SUSPENSIONS 60
#define CYCLES_WHILE_SUSPENDED 3

static struct {
    _Atomic uint64_t cycles;
    _Atomic uint64_t samples;
    _Atomic bool finished;
} * shared;

static void nap(long nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

static void take_in_listener(const bora_status *status, void *context)
{
    (void)context;
    while (status->kind == BORA_DATA_AVAILABLE && probe_take(status->reader, &(struct probe){0})) {
    }
}

/* Keeps control and the dispatcher at work, so that they are caught in the middle of it. */
static void *churn(void *topics)
{
    for (unsigned i = 0; !shared->finished; i++) {
        MUST(bora_reader_delete(
            make_reader(((bora_topic **)topics)[i % 2], (bora_qos){.deadline = BORA_MS(1)})));
        nap(100000);
    }
    return NULL;
}

static bora_topic *open_side(bora_engine **engine)
{
    bora_participant *participant;
    MUST(bora_engine_open(
        &(bora_engine_options){.port = "udp:lo", .log_level = BORA_LOG_OFF, .no_monitor = true},
        engine));
    MUST(bora_participant_create(*engine, 0, NULL, &participant));
    probe_reader_with(
        participant, "t",
        (bora_reader_options){.listener = {BORA_ALL_STATUSES, take_in_listener, NULL}});
    return make_topic(participant, "t", &Probe_type);
}

static void control_loop(void)
{
    bora_engine *engines[2];
    bora_topic *topics[] = {open_side(&engines[0]), open_side(&engines[1])};
    bora_qos qos = {.reliability = BORA_RELIABLE, .deadline = BORA_MS(1)};
    bora_writer *writer = make_writer(topics[0], qos);
    bora_reader *readers[] = {make_reader(topics[0], qos), make_reader(topics[1], qos)};
    MUST(bora_writer_wait_matched(writer, 4, BORA_SECONDS(50)));
    pthread_t churner;
    CHECK(pthread_create(&churner, NULL, churn, topics) == 0);
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1}) != 0)
        fputs("no permission for SCHED_FIFO: the loop runs at ordinary priority\n", stderr);

    for (uint32_t number = 0; !shared->finished; number++, shared->cycles++) {
        int result = probe_write(writer, 0, number, 0);
        CHECK(result == 0 || result == -ENOBUFS, "%s", bora_last_error());
        for (int i = 0; i < 2; i++) {
            Probe_latest(readers[i], BORA_MS(1), &(Probe){0}, NULL);
            shared->samples += probe_take(readers[i], &(struct probe){0});
        }
        nap(50000);
    }
    pthread_join(churner, NULL);
    MUST(bora_engine_close(engines[0]));
    MUST(bora_engine_close(engines[1]));
}

static unsigned find_engine_threads(pid_t child, pid_t *threads, unsigned capacity)
{
    char path[300], name[32];
    snprintf(path, sizeof path, "/proc/%d/task", child);
    DIR *tasks = opendir(path);
    CHECK(tasks);
    unsigned count = 0;
    for (struct dirent *task; count < capacity && (task = readdir(tasks));) {
        snprintf(path, sizeof path, "/proc/%d/task/%s/comm", child, task->d_name);
        FILE *file = fopen(path, "re");
        if (file && fgets(name, sizeof name, file) && strncmp(name, "bora-", 5) == 0)
            threads[count++] = (pid_t)strtol(task->d_name, NULL, 10);
        if (file)
            fclose(file);
    }
    closedir(tasks);
    return count;
}

static void await_cycles(pid_t child, uint64_t count)
{
    for (uint64_t until = shared->cycles + count; shared->cycles < until; nap(20000))
        CHECK(waitpid(child, NULL, WNOHANG) == 0, "the control loop has ended");
}

int main(void)
{
    sandbox_prepare();
    sandbox_enter();
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        control_loop();
        _exit(EXIT_SUCCESS);
    }
    await_cycles(child, 1);
    pid_t threads[8];
    unsigned count = find_engine_threads(child, threads, BORA_LENGTH(threads));
    CHECK(count == 6, "a worker, control and a dispatcher in each engine, but found %u", count);

    uint64_t seed = 1;
    for (unsigned i = 0; i < SUSPENSIONS * count; i++) {
        pid_t thread = threads[i % count];
        CHECK(ptrace(PTRACE_SEIZE, thread, 0, 0) == 0 &&
                  ptrace(PTRACE_INTERRUPT, thread, 0, 0) == 0,
              "%m");
        CHECK(waitpid(thread, NULL, __WALL) == thread);
        /* Most are caught asleep, so they are walked on into their work. */
        for (uint64_t steps = i / count % 4 ? 0 : bora_random(&seed) % 300; steps > 0; steps--)
            CHECK(ptrace(PTRACE_SINGLESTEP, thread, 0, 0) == 0 &&
                  waitpid(thread, NULL, __WALL) == thread);
        await_cycles(child, CYCLES_WHILE_SUSPENDED);
        CHECK(ptrace(PTRACE_DETACH, thread, 0, 0) == 0);
    }
    shared->finished = true;
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(shared->samples > SUSPENSIONS);
    sandbox_leave();
    return EXIT_SUCCESS;
}
