#include "tests/share/stream.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define PERIOD_NS 2000000
#define RUN 250

static sigset_t interrupt;
static int timer;

void stream_start(void)
{
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    setlinebuf(stdout);
    struct timespec period = {.tv_nsec = PERIOD_NS};
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL) < 0)
        err(EXIT_FAILURE, "no timer");
}

bool stream_tick(void)
{
    uint64_t periods;
    return read(timer, &periods, sizeof periods) > 0 &&
           sigtimedwait(&interrupt, NULL, &(struct timespec){0}) != SIGINT;
}

void stream_fill(uint8_t baggage[static STATE_BAGGAGE], uint32_t seq)
{
    for (uint32_t i = 0; i < STATE_BAGGAGE; i++)
        baggage[i] = (uint8_t)((i + seq * 7919) * 2654435761U >> 24);
}

void stream_check(const uint8_t *baggage, uint32_t length, uint32_t seq)
{
    static uint32_t next, in_a_row;
    uint8_t expected[STATE_BAGGAGE];
    stream_fill(expected, seq);
    if (seq < next || length != STATE_BAGGAGE || memcmp(baggage, expected, length) != 0)
        errx(EXIT_FAILURE, "state %u is damaged or out of order", seq);
    in_a_row = seq == next ? in_a_row + 1 : 1;
    next = seq + 1;
    if (in_a_row % RUN == 0)
        printf("run to %u\n", seq);
}
