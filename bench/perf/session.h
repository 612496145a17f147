/* One run of one role: its engine, its clock, and the periodic check for peers. Main thread only.
 */
#pragma once

#include "bench/common/clock.h"
#include "bench/perf/partner.h"
#include "keyed_seq.h"

#include <jansson.h>

struct bora_perf_session {
    /* Set by the role. */
    bool drives_worker; /* with --cpu, this thread is the one that spins */
    struct bora_perf_listeners listeners;
    void (*report)(void *context, double seconds); /* prints the rest of a second's line */

    const struct bora_perf_options *options;
    bora_engine *engine;
    struct bora_perf_partner partner;
    bool stepping;
    int64_t period; /* 0 for back to back */
    int64_t wall_offset;
    int64_t start; /* 0 until the first match */
    int64_t end;
    int64_t last_report;
    int64_t next_check;
};

void bora_perf_open(struct bora_perf_session *session, const struct bora_perf_options *options);

/* Afterwards no listener runs. */
void bora_perf_close(struct bora_perf_session *session);

/* An even source timestamp, which asks for no pong. Any thread. */
static inline bora_timestamp bora_perf_data_timestamp(const struct bora_perf_session *session,
                                                      int64_t now)
{
    return (now + session->wall_offset) & ~(bora_timestamp)1;
}

/* Checks for peers and reports, if that is due. False once the run is over; exits if it never found
 * a match. */
bool bora_perf_goes_on(struct bora_perf_session *session, int64_t now);

/* Spins the worker or sleeps until `due`. False if the run ended first. */
bool bora_perf_wait_until(struct bora_perf_session *session, int64_t due);

/* Waits until `writer` has all its readers, and starts the duration afresh. False if the run was
 * interrupted; exits if they do not come. */
bool bora_perf_begin(struct bora_perf_session *session, bora_writer *writer);

/* Give it to KeyedSeq_free(). */
KeyedSeq bora_perf_new_sample(uint64_t size);

/* Prints a summary, and frees it. */
void bora_perf_summarise(const struct bora_perf_options *options, json_t *summary);

/* Each runs a role to its end, and prints a summary for each size. */
void bora_perf_ping(const struct bora_perf_options *options);
void bora_perf_pong(const struct bora_perf_options *options);
void bora_perf_pub(const struct bora_perf_options *options);
void bora_perf_sub(const struct bora_perf_options *options);
