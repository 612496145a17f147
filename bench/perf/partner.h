/* The participant and endpoints that ddsperf expects of a peer in any role, and the answering of
 * pings. Main thread only, unless stated. A failure ends the program with its cause. */
#pragma once

#include "bench/common/check.h"
#include "bench/common/process.h"
#include "bench/perf/consumer.h"
#include "bench/perf/options.h"

#include <pthread.h>

struct bora_perf_listeners {
    bora_sample_callback *on_pong; /* NULL to ignore pongs */
    bora_sample_callback *on_data; /* NULL for no data reader */
    void *context;
};

struct bora_perf_partner {
    bora_participant *participant;
    bora_reliability reliability;
    bool loans;
    bora_topic *pong_topic;
    bora_writer *ping_writer;
    bora_writer *data_writer;
    bora_reader *ping_reader;
    bora_reader *pong_reader;
    bora_reader *data_reader;
    struct bora_perf_consumer consumer;

    pthread_mutex_t lock; /* held by callbacks to read what follows, and by main to change it */
    uint64_t pongs;       /* written so far; callbacks change this one */
    size_t peer_count;
    struct bora_perf_peer {
        bora_guid guid;
        bora_writer *pong_writer;
    } * peers; /* in order of GUID */

    bora_peer *listing; /* room for every participant in the domain */
    size_t listing_capacity;
};

/* Closing the consumer and then the engine undoes this, but for bora_perf_partner_free(). */
void bora_perf_partner_open(struct bora_perf_partner *partner, bora_engine *engine,
                            const struct bora_perf_options *options,
                            const struct bora_perf_listeners *listeners);

void bora_perf_partner_free(struct bora_perf_partner *partner);

/* Keeps one pong writer for each ddsperf or bora-perf in the domain. */
void bora_perf_partner_follow_peers(struct bora_perf_partner *partner);

/* Whether any endpoint has ever been matched with another process's. */
bool bora_perf_partner_matched(const struct bora_perf_partner *partner);

/* Writes a sample of that size in place, and leaves its baggage as it finds it. Returns as
 * bora_write() does. Any thread. */
int bora_perf_write_loan(bora_writer *writer, uint32_t seq, uint64_t size,
                         bora_timestamp timestamp);

/* An odd source timestamp asks for a pong. */
static inline bool bora_perf_wants_pong(const bora_loan *sample)
{
    return sample->info.source_time & 1;
}

/* Sends `sample` back to its writer's participant. From a callback. */
void bora_perf_partner_answer(struct bora_perf_partner *partner, const bora_loan *sample,
                              bora_timestamp timestamp);
