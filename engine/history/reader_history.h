/* The samples that a reader holds for its application. The topic's home worker adds; one consumer
 * at a time takes; any thread gives back. None of them ever waits for another.
 *
 * Keep last has a ring per instance, and queues the instances that have news. Keep all evicts
 * nothing, and so queues the samples themselves. An instance exists while it has samples. */
#pragma once

#include "engine/history/ready_queue.h"
#include "engine/protocol/stateful_reader.h"

/* What a history needs to know of a type: validates a payload and gives its key hash, or fails with
 * a negative errno. Runs on workers. */
typedef int bora_payload_check(const void *payload, size_t size, uint8_t key_hash[16]);

struct bora_reader_history {
    struct bora_ready_queue ready;

    /* The worker's. */
    alignas(BORA_CACHE_LINE) struct bora_heap *heap;
    uint32_t depth;       /* 0 keeps all */
    uint64_t max_samples; /* loans included */
    uint64_t held[2];     /* samples, and notices: neither takes the other's room */
    struct bora_trie instances;
    struct bora_sample *reclaimable;

    alignas(BORA_CACHE_LINE) _Atomic(struct bora_sample *) returned; /* any thread pushes */
    _Atomic bool full; /* the worker sets; whoever clears it tells the worker */

    /* The consumer's. */
    alignas(BORA_CACHE_LINE) struct bora_instance *current;
    uint32_t current_quota;
    bool favour_unfinished;
    struct bora_instance *unfinished;
    struct bora_instance **unfinished_end;
    struct bora_sample *put_back;
};

/* The history must be zeroed. `max_samples` 0 is unlimited. */
void bora_reader_history_init(struct bora_reader_history *history, struct bora_heap *heap,
                              uint32_t depth, uint32_t max_samples, uint64_t seed);

/* Before the worker sees the history: puts all that `max_samples` needs in its heap. False if
 * memory is short. */
bool bora_reader_history_reserve(struct bora_reader_history *history, bool keyed,
                                 size_t payload_size);

/* Worker. `sample->key_hash` names the instance. BORA_KEPT, BORA_FULL or BORA_SHORT. */
enum bora_delivery bora_reader_history_add(struct bora_reader_history *history,
                                           struct bora_sample *sample,
                                           struct bora_context *context);

/* Worker. Whether a notice would be kept now. If not, the worker is told when there is room. */
bool bora_reader_history_has_room_for_notice(struct bora_reader_history *history);

/* Worker, once there is no consumer. Frees a bounded number of samples; true once all are. */
bool bora_reader_history_clear(struct bora_reader_history *history);

/* Consumer. The sample is the caller's until it is given back. NULL if there is none. */
struct bora_sample *bora_reader_history_take(struct bora_reader_history *history);

/* Consumer. Makes the sample just taken the next to be taken. */
static inline void bora_reader_history_put_back(struct bora_reader_history *history,
                                                struct bora_sample *sample)
{
    history->put_back = sample;
}

/* Consumer. */
bool bora_reader_history_has_samples(struct bora_reader_history *history);

/* Any thread. Gives back samples linked through `next`. True if the caller must now tell the worker
 * that a full history has room. */
bool bora_reader_history_return(struct bora_reader_history *history, struct bora_sample *first);
