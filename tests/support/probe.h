/* Endpoints of the self-checking Probe type. Anything unexpected fails the test. */
#pragma once

#include "test_types.h"
#include "tests/support/check.h"

#include <bora/bora.h>

#define BEST_EFFORT ((bora_qos){.reliability = BORA_BEST_EFFORT, .history = BORA_KEEP_ALL})
#define RELIABLE ((bora_qos){.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL})
#define LATCHED(n) \
    ((bora_qos){.reliability = BORA_RELIABLE, .durability = BORA_TRANSIENT_LOCAL, .depth = (n)})

bora_topic *make_topic(bora_participant *participant, const char *name, const bora_type *type);
bora_writer *make_writer(bora_topic *topic, bora_qos qos);
bora_reader *make_reader(bora_topic *topic, bora_qos qos);

bora_writer *probe_writer(bora_participant *participant, const char *topic, bora_qos qos);
bora_reader *probe_reader(bora_participant *participant, const char *topic, bora_qos qos);

bora_reader *probe_reader_with(bora_participant *participant, const char *topic,
                               bora_reader_options options);

/* Of any kind of entity. */
bora_status status_of(void *entity, bora_status_kind kind);

/* The caller frees it with Probe_free(). */
Probe probe_make(uint32_t key, uint32_t number, uint32_t filler_size);

/* The result of the write. Any thread. */
int probe_write(bora_writer *writer, uint32_t key, uint32_t number, uint32_t filler_size);

struct probe {
    uint32_t key;
    uint32_t number;
    uint32_t filler_size;
    bora_sample_info info;
};

/* Checks that a loaned sample is intact. */
struct probe probe_read(const bora_loan *loan);

/* False if there is none. */
bool probe_take(bora_reader *reader, struct probe *probe);

/* Takes all there is, checks that the numbers count on from `*next`, and returns that. */
uint32_t probe_take_in_order(bora_reader *reader, uint32_t *next);

static inline uint32_t readers_of(const bora_writer *writer)
{
    return bora_writer_match_status(writer).matched;
}

static inline uint32_t writers_of(const bora_reader *reader)
{
    return bora_reader_match_status(reader).matched;
}
