/* Carries a reader's entries from its worker to its application, within the resource limits. The
 * topic's home worker adds entries; one consumer at a time takes them; any thread gives them back.
 * None of them ever waits for another.
 *
 * Keep last has a ring per instance (reader_keep_last.h), and queues the instances that have new
 * entries. Keep all evicts nothing, and so queues the entries themselves. */
#pragma once

#include "engine/base/status.h"
#include "engine/history/instance.h"
#include "engine/history/ready_queue.h"

/* 0 is unlimited. */
struct bora_resource_limits {
    uint32_t samples; /* loans included */
    uint32_t instances;
    uint32_t samples_per_instance;
};

struct bora_reader_history {
    struct bora_ready_queue ready; /* its mark is the last visible entry's arrival number */

    /* Constant, but for the last two, which the worker stores before the entries that they concern.
     * Relaxed: those entries order them. */
    alignas(BORA_CACHE_LINE) uint32_t depth; /* 0 keeps all */
    struct bora_resource_limits limits;
    _Atomic bool expiring;      /* some entry has had a lifespan */
    _Atomic uint64_t set_until; /* the arrival number at which the last coherent set ends */

    /* The worker's. */
    alignas(BORA_CACHE_LINE) struct bora_heap *heap;
    struct bora_trie instances;
    struct bora_sample *reclaimable;
    uint64_t arrivals;
    /* How many counted entries are within their instance's depth, and how many beyond it: those are
     * on loan, or about to be evicted from the consumer's cache. */
    uint64_t held[2];
    uint64_t handle_salt; /* the owner sets it: see instance_handle.h */
    uint64_t instance_count;
    struct bora_trie vendor_hashes;

    alignas(BORA_CACHE_LINE) _Atomic(struct bora_sample *) returned; /* any thread pushes */
    _Atomic bool full; /* the worker sets; whoever clears it tells the worker */

    /* The consumer's. */
    alignas(BORA_CACHE_LINE) struct bora_instance *current;
    uint32_t current_quota;
    bool favour_unfinished;
    struct bora_instance *unfinished;
    struct bora_instance **unfinished_end;
};

/* The history must be zeroed. */
void bora_reader_history_init(struct bora_reader_history *history, struct bora_heap *heap,
                              uint32_t depth, struct bora_resource_limits limits, uint64_t seed);

/* Before the worker sees the history: puts in its heap all that so many samples and instances need.
 * False if memory is short. */
bool bora_reader_history_reserve(struct bora_reader_history *history, size_t payload_size,
                                 size_t instances, size_t key_size);

/* Worker. Frees up to `limit` entries that were given back. True if that was all of them. */
bool bora_reader_history_reclaim(struct bora_reader_history *history, unsigned limit);

/* Worker. Why there is no room for a value of the instance or, given NULL, for a new instance. The
 * worker is then told when that may have changed. */
enum bora_rejection bora_reader_history_refusal(struct bora_reader_history *history,
                                                const struct bora_instance *instance);

/* Worker. NULL if there is none. */
static inline struct bora_instance *bora_reader_history_find(struct bora_reader_history *history,
                                                             struct bora_key key)
{
    struct bora_trie_node *node = *bora_trie_slot(&history->instances, key);
    return node ? BORA_CONTAINER(node, struct bora_instance, node) : NULL;
}

/* Worker. The caller fills in the key. NULL if the heap is short. */
struct bora_instance *bora_reader_history_add_instance(struct bora_reader_history *history,
                                                       struct bora_key key, size_t key_size);

/* Worker. Frees the instance if it has no registration and no entry. */
void bora_reader_history_free_if_unused(struct bora_reader_history *history,
                                        struct bora_instance *instance);

/* Worker. Makes a sample an entry of its `instance`, with `traits` added, so that sending it cannot
 * fail. NULL if the heap is short. It must then be sent or dropped. */
struct bora_sample *bora_reader_history_keep(struct bora_reader_history *history,
                                             struct bora_sample *sample, uint32_t traits,
                                             struct bora_context *context);
void bora_reader_history_drop(struct bora_reader_history *history, struct bora_sample *entry);

/* Worker. True if that evicted an older entry. */
bool bora_reader_history_send(struct bora_reader_history *history, struct bora_sample *entry);

/* Worker. Makes the reader look as if it had new data, so that the consumer comes by. */
void bora_reader_history_flag_new_data(struct bora_reader_history *history);

/* Worker. Up to `count` entries that are sent between these become visible together. */
void bora_reader_history_begin_set(struct bora_reader_history *history, uint64_t count);
void bora_reader_history_end_set(struct bora_reader_history *history);

/* Worker, once there is no consumer. Frees a bounded number of entries; true once all are. */
bool bora_reader_history_clear(struct bora_reader_history *history);

/* Any thread. Entries up to this arrival number may be shown: none is of an unfinished set. */
static inline uint64_t bora_reader_history_last_visible(struct bora_reader_history *history)
{
    return bora_ready_queue_mark(&history->ready);
}

/* Consumer. The entry is the caller's until it is given back. NULL if there is none. */
struct bora_sample *bora_reader_history_take(struct bora_reader_history *history);

/* Consumer. Takes all that was sent before the call, and links it at `end`. Each instance's entries
 * are in order. */
void bora_reader_history_take_all(struct bora_reader_history *history, struct bora_sample **end);

/* Any thread. Gives back entries linked through `next`. True if the caller must now have the worker
 * reclaim them: it is waiting for room, or an instance can go. */
bool bora_reader_history_return(struct bora_reader_history *history, struct bora_sample *first);
