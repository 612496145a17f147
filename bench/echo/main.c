/* The same ping-pong for every implementation. Usage: echo-NAME pong | ping SECONDS [HZ] */
#include "bench/common/option.h"
#include "bench/common/report.h"
#include "bench/echo/side.h"

#include <err.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND INT64_C(1000000000)
#define PATIENCE (SECOND / 10)
#define WARM_UP (SECOND / 4)
#define MATCH_WAIT (10 * SECOND)

static bool pings;
static int64_t period;
static struct bora_histogram round_trips; /* read once the side is closed */
static _Atomic int64_t awaited, first_answer;
static atomic_bool ending;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void ping(void)
{
    int64_t sent = now();
    awaited = sent;
    side_write(sent);
}

void side_heard(int64_t sent)
{
    if (!pings) {
        side_write(sent);
        return;
    }
    int64_t heard = now();
    if (sent != awaited)
        return;
    if (!first_answer)
        first_answer = heard;
    if (heard > first_answer + WARM_UP)
        bora_histogram_add(&round_trips, (uint64_t)(heard - sent));
    if (!period && !ending)
        ping();
}

static void run_pings(int64_t duration)
{
    int64_t start = now();
    while (now() < (first_answer ? first_answer + WARM_UP + duration : start + MATCH_WAIT)) {
        if (period) {
            int64_t due = (now() / period + 1) * period;
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due / SECOND, due % SECOND}, NULL);
        }
        if (period || now() - awaited >= PATIENCE)
            ping();
        side_wait(PATIENCE);
    }
    ending = true;
}

static void end(int signal_number)
{
    (void)signal_number;
    ending = true;
}

int main(int argc, char **argv)
{
    uint64_t seconds = 0, rate = 0;
    pings = argc > 2 && !strcmp(argv[1], "ping");
    if (pings ? !bora_option_integer("SECONDS", argv[2], 1, 1000, &seconds) ||
                    (argc > 3 && !bora_option_integer("HZ", argv[3], 10, 100000, &rate))
              : argc != 2 || strcmp(argv[1], "pong") != 0)
        errx(2, "say pong, or ping SECONDS [HZ]");
    period = rate ? SECOND / (int64_t)rate : 0;
    signal(SIGINT, end);
    side_open(pings ? "Pong" : "Ping", pings ? "Ping" : "Pong");
    if (pings)
        run_pings((int64_t)seconds * SECOND);
    while (!ending)
        side_wait(SECOND / 2);
    side_close();
    if (pings && !round_trips.count)
        errx(EXIT_FAILURE, "no ping was answered");
    return !pings || bora_report_print(bora_report_latency(&round_trips), true) ? 0 : EXIT_FAILURE;
}
