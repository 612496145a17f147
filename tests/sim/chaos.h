/* One seeded run: what was created and written, and what each reader has seen of it. */
#pragma once

#include "tests/sim/network.h"
#include "tests/support/probe.h"

#define CHAOS_HOSTS 5
#define CHAOS_ENDPOINTS 48 /* of each kind, over a whole run */
#define CHAOS_KEYS 4

struct chaos_endpoint {
    struct sim_host *host;
    unsigned topic;
    unsigned partition;
    bora_qos qos;
    bool alive;
};

struct chaos_writer {
    struct chaos_endpoint endpoint;
    bora_writer *handle;
    bora_guid guid;
    uint32_t written;
    uint32_t large_from; /* samples from this number on need fragments on any path */
    uint32_t stale;      /* samples below this number had gone everywhere long ago */
    uint32_t done;       /* and those below this one had, at `done_at` */
    bora_time done_at;
};

/* One reader's view of one writer. */
struct chaos_stream {
    uint32_t next;                    /* one more than the highest number taken */
    uint32_t next_by_key[CHAOS_KEYS]; /* likewise */
    uint32_t too_old;                 /* a volatile reader must get nothing below this */
    bool promised;                    /* the writer has reported the match */
    uint32_t promised_from;
    bool broken; /* a lease ran out between the two, which ends all promises but order */
};

struct chaos_reader {
    struct chaos_endpoint endpoint;
    bora_reader *handle;
    bool is_inline;
    struct chaos_stream streams[CHAOS_ENDPOINTS];
};

struct chaos {
    struct sim *sim;
    struct chaos_writer writers[CHAOS_ENDPOINTS];
    struct chaos_reader readers[CHAOS_ENDPOINTS];
    unsigned writer_count;
    unsigned reader_count;
    bool has_groups;
    uint64_t samples_checked;
};

extern struct chaos chaos;

/* A sample's size follows from its writer and number, so that a reader can check it. */
uint32_t chaos_size(const struct chaos_writer *writer, uint32_t number);

bool chaos_compatible(const struct chaos_writer *writer, const struct chaos_reader *reader);

/* Checks one sample against every promise. It has the form of an inline callback. */
void chaos_check_sample(bora_reader *handle, const bora_loan *loan, void *context);
void chaos_take_all(struct chaos_reader *reader);

/* Notes which matches writers have reported, and what has become old. */
void chaos_observe(void);

bool chaos_is_converged(void);

/* Once faults have stopped for long enough: writers use all that each path carries, and no more. */
void chaos_check_paths(void);

/* Once everything has been acknowledged and taken. */
void chaos_check_complete(void);

/* chaos_group.c. A host that starts has lost all that it had. */
void chaos_groups_reset(void);
void chaos_groups_start_host(struct sim_host *host);
void chaos_groups_operate(void);

/* Once faults have stopped for long enough: one more set from each publisher reaches everyone. */
void chaos_groups_check_complete(void);
