/* What a contestant can be asked to do. Each role opens the side, runs, closes it and returns its
 * summary. */
#pragma once

#include "bench/common/process.h"
#include "bench/contest/side.h"

#include <jansson.h>

struct contest_options {
    char *tuning;
    uint64_t size;
    double duration;
    double rate;
    double load;
    double joins;
    bool waits;
    int64_t started_at; /* when the process was, on the monotonic clock */
};

json_t *contest_ping(const struct contest_options *options);
json_t *contest_pong(const struct contest_options *options);
json_t *contest_pub(const struct contest_options *options);
json_t *contest_sub(const struct contest_options *options);
json_t *contest_first(const struct contest_options *options);

/* What side_heard() passes samples to. */
void contest_on_ping(uint32_t seq);
void contest_on_pong(uint32_t seq);
void contest_on_data(uint32_t seq, uint32_t size);

/* Waits or sleeps, as the options say, until that time at the latest. */
void contest_idle(const struct contest_options *options, int64_t until);

/* Ends the program if no reader comes. */
void contest_await_reader(enum side_topic topic);
