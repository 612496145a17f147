/* What the service keeps, by the DURABILITY_SERVICE policy of the writer of each new sample. This
 * is only an index: the samples' bytes are in the service's writers, and in the store. For the main
 * thread. */
#pragma once

#include "api/tools/cli/durability/store.h"
#include "engine/base/list.h"
#include "engine/base/trie.h"

/* The instances of one topic, in one set of partitions and of one durability. */
struct cli_history {
    struct cli_store *store; /* NULL if it is TRANSIENT */
    /* A hash table of small tries, since one large trie misses the cache at every level. */
    struct bora_trie *buckets;
    size_t bucket_count;     /* a power of 2 */
    struct bora_link by_age; /* the instance that was written least lately comes first */
    size_t instance_count, sample_count;
    unsigned relay_count;
    bool warned;
};

/* The service's reader and writer for the writers that have one profile. Profiles that differ only
 * in other policies, or in their types, share a history, so that a new sample replaces an old. */
struct cli_relay {
    struct bora_link link;
    struct cli_profile profile;
    int64_t profile_id; /* in the store; 0 until it has a sample there */
    struct cli_history *history;
    bora_topic *topic; /* these three are NULL if they could not be made */
    bora_reader *reader;
    bora_writer *writer;
    bool must_acknowledge;
    unsigned present_writers;
    bora_time used_at;
    struct bora_link samples;  /* oldest first */
    struct bora_link disposed; /* instances, likewise */
};

/* `seed` is secret, so that a peer cannot choose keys that pile up. */
struct cli_history *cli_history_create(struct cli_store *store, uint64_t seed);

/* The most samples of one instance that the policy keeps, or BORA_DEPTH_ALL. */
uint32_t cli_history_depth(const bora_qos *qos);

/* The writer of an instance's newest sample, or NULL if it has none. */
const bora_guid *cli_history_last_writer(struct cli_history *history,
                                         const uint8_t key_hash[BORA_KEY_HASH_SIZE]);

/* Keeps and serves a sample, and drops what it replaces. If `row->id` is 0, it stores it too. */
void cli_history_add(struct cli_relay *relay, const struct cli_row *row);

/* Drops the samples whose lifespan is over, and the instances whose clean-up delay is. */
void cli_history_expire(struct cli_relay *relay, bora_timestamp now);

/* Frees the index, and leaves the store as it is. The relays' lists are then invalid. */
void cli_history_free(struct cli_history *history);
