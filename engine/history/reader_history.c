#include "engine/history/reader_history.h"

#include "engine/history/instance_handle.h"
#include "engine/history/reader_keep_last.h"
#include "engine/history/vendor_hash.h"

#define FREES_PER_CALL 1024
#define MOST_RESERVED_FOR_INSTANCES ((size_t)64 << 20)

static struct bora_instance_ring *ring_of(const struct bora_instance *instance)
{
    return (struct bora_instance_ring *)(instance + 1);
}

static size_t key_offset(const struct bora_reader_history *history)
{
    return sizeof(struct bora_instance) +
           (history->depth ? sizeof(struct bora_instance_ring) +
                                 bora_instance_ring_slots(history->depth) * sizeof(void *)
                           : 0);
}

static uint32_t or_unlimited(uint32_t limit)
{
    return limit ? limit : UINT32_MAX;
}

void bora_reader_history_init(struct bora_reader_history *history, struct bora_heap *heap,
                              uint32_t depth, struct bora_resource_limits limits, uint64_t seed)
{
    history->heap = heap;
    history->depth = depth;
    history->limits =
        (struct bora_resource_limits){or_unlimited(limits.samples), or_unlimited(limits.instances),
                                      or_unlimited(depth ? 0 : limits.samples_per_instance)};
    history->instances.seed = history->vendor_hashes.seed = seed;
    history->unfinished_end = &history->unfinished;
}

bool bora_reader_history_reserve(struct bora_reader_history *history, size_t payload_size,
                                 size_t instances, size_t key_size)
{
    struct bora_heap *heap = history->heap;
    size_t instance_size = key_offset(history) + key_size;
    instances = bora_min(instances, MOST_RESERVED_FOR_INSTANCES / instance_size + 1);
    /* Also one that is arriving, and one that is waiting for room. */
    size_t samples = (size_t)history->limits.samples * (history->depth ? 2 : 1) + 2;
    size_t entries = samples + 2 * instances;
    /* The heap splits these to serve samples that are smaller, or that stay in their buffers. */
    return bora_heap_reserve(heap, sizeof(struct bora_sample) + payload_size + BORA_TRAILER_SIZE,
                             samples) &&
           bora_heap_reserve(heap, sizeof(struct bora_sample), samples + entries) &&
           bora_heap_reserve(heap, instance_size, instances) &&
           bora_heap_reserve(heap, sizeof(struct bora_registration), 2 * instances) &&
           bora_heap_reserve(heap, sizeof(struct bora_ready_chunk),
                             2 * entries / BORA_CHUNK_ENTRIES + 3);
}

struct bora_instance *bora_reader_history_add_instance(struct bora_reader_history *history,
                                                       struct bora_key key, size_t key_size)
{
    size_t size = key_offset(history) + key_size;
    struct bora_instance *instance = bora_heap_allocate(history->heap, size);
    if (!instance)
        return NULL;
    *instance = (struct bora_instance){.node.key = key,
                                       .source_time = BORA_NO_TIMESTAMP,
                                       .handle = bora_instance_handle(key, history->handle_salt),
                                       .key = (uint8_t *)instance + key_offset(history),
                                       .key_size = (uint32_t)key_size,
                                       .block_size = (uint32_t)size};
    if (history->depth)
        bora_instance_ring_init(ring_of(instance), history->depth);
    bora_trie_put(bora_trie_slot(&history->instances, key), &instance->node);
    history->instance_count++;
    return instance;
}

void bora_reader_history_free_if_unused(struct bora_reader_history *history,
                                        struct bora_instance *instance)
{
    if (bora_likely(instance->registrations) || instance->references)
        return;
    bora_unlink(&instance->age.link);
    bora_unlink(&instance->watchdog_age.link);
    if (instance->vendor_hashes)
        bora_vendor_hashes_forget(history, instance);
    bora_trie_remove(bora_trie_slot(&history->instances, instance->node.key));
    history->instance_count--;
    bora_heap_free(history->heap, instance, instance->block_size);
}

static bool is_at_depth(const struct bora_reader_history *history,
                        const struct bora_instance *instance)
{
    return history->depth && instance->samples >= history->depth;
}

static void free_entry(struct bora_reader_history *history, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (bora_likely(entry->traits & BORA_ENTRY_COUNTED)) {
        instance->samples--;
        history->held[is_at_depth(history, instance)]--;
    }
    bora_sample_free(history->heap, entry);
    instance->references--;
    bora_reader_history_free_if_unused(history, instance);
}

bool bora_reader_history_reclaim(struct bora_reader_history *history, unsigned limit)
{
    for (; limit > 0; limit--) {
        if (!history->reclaimable) {
            if (!atomic_load_explicit(&history->returned, memory_order_relaxed))
                return true;
            /* Pairs with the push in bora_reader_history_return(). */
            history->reclaimable =
                atomic_exchange_explicit(&history->returned, NULL, memory_order_acquire);
        }
        struct bora_sample *entry = history->reclaimable;
        history->reclaimable = entry->next;
        free_entry(history, entry);
    }
    return false;
}

static enum bora_rejection broken_limit(const struct bora_reader_history *history,
                                        const struct bora_instance *instance)
{
    const struct bora_resource_limits *limits = &history->limits;
    if (!instance)
        return history->instance_count < limits->instances ? BORA_ACCEPTED : BORA_OVER_INSTANCES;
    if (instance->samples >= limits->samples_per_instance)
        return BORA_OVER_SAMPLES_PER_INSTANCE;
    if (bora_likely(history->held[is_at_depth(history, instance)] < limits->samples))
        return BORA_ACCEPTED;
    /* A full ring makes its own room. If the consumer wins the race for the oldest entry, the limit
     * is passed by one until that is given back. */
    struct bora_instance_ring *ring = ring_of(instance);
    return history->depth &&
                   bora_instance_ring_count(ring) >= history->depth + ring->ends_in_state_change
               ? BORA_ACCEPTED
               : BORA_OVER_SAMPLES;
}

enum bora_rejection bora_reader_history_refusal(struct bora_reader_history *history,
                                                const struct bora_instance *instance)
{
    enum bora_rejection refusal;
    for (int i = 0; bora_unlikely(refusal = broken_limit(history, instance)); i++) {
        if (i == FREES_PER_CALL)
            return BORA_UNDECIDED;
        /* Sequentially consistent, like their partners in bora_reader_history_return(): either this
         * sees the returned entry, or that sees the flag. */
        atomic_store(&history->full, true);
        if (!history->reclaimable && !atomic_load(&history->returned))
            break;
        bora_reader_history_reclaim(history, 1);
    }
    return refusal;
}

struct bora_sample *bora_reader_history_keep(struct bora_reader_history *history,
                                             struct bora_sample *sample, uint32_t traits,
                                             struct bora_context *context)
{
    if (bora_unlikely(!bora_ready_queue_reserve(&history->ready, history->heap)))
        return NULL;
    struct bora_sample *entry = bora_sample_keep(history->heap, sample, context);
    if (bora_unlikely(!entry)) {
        bora_ready_queue_unreserve(&history->ready);
        return NULL;
    }
    struct bora_instance *instance = entry->instance;
    entry->traits |= traits;
    instance->references++;
    if (bora_likely(traits & BORA_ENTRY_COUNTED)) {
        history->held[is_at_depth(history, instance)]++;
        instance->samples++;
    }
    return entry;
}

void bora_reader_history_drop(struct bora_reader_history *history, struct bora_sample *entry)
{
    bora_ready_queue_unreserve(&history->ready);
    free_entry(history, entry);
}

static bool send_by_ring(struct bora_reader_history *history, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    struct bora_sample *withdrawn = bora_instance_ring_withdraw(ring_of(instance));
    if (bora_unlikely(withdrawn) && (entry->traits & BORA_ENTRY_HIDDEN) &&
        withdrawn->life == entry->life) {
        /* The older state change still holds, and the application may be due to see it. */
        struct bora_sample *newer = entry;
        entry = withdrawn;
        withdrawn = newer;
        entry->traits &= ~(uint32_t)BORA_ENTRY_FINAL;
        entry->traits |= newer->traits & BORA_ENTRY_FINAL;
    }
    void *evicted;
    if (bora_instance_ring_push(ring_of(instance), history->depth, entry,
                                entry->traits & BORA_ENTRY_STATE_CHANGE, &evicted))
        bora_ready_queue_push(&history->ready, instance);
    else
        bora_ready_queue_unreserve(&history->ready);
    if (bora_unlikely(withdrawn))
        free_entry(history, withdrawn);
    if (evicted)
        free_entry(history, evicted);
    return evicted != NULL;
}

bool bora_reader_history_send(struct bora_reader_history *history, struct bora_sample *entry)
{
    entry->arrival = entry->instance->newest = ++history->arrivals;
    bool evicted = false;
    if (history->depth)
        evicted = send_by_ring(history, entry);
    else
        bora_ready_queue_push(&history->ready, entry);
    if (bora_likely(history->arrivals >
                    atomic_load_explicit(&history->set_until, memory_order_relaxed)))
        bora_ready_queue_set_mark(&history->ready, history->arrivals);
    return evicted;
}

void bora_reader_history_flag_new_data(struct bora_reader_history *history)
{
    bora_ready_queue_set_mark(&history->ready, ++history->arrivals);
}

void bora_reader_history_begin_set(struct bora_reader_history *history, uint64_t count)
{
    atomic_store_explicit(&history->set_until, history->arrivals + count, memory_order_relaxed);
}

void bora_reader_history_end_set(struct bora_reader_history *history)
{
    history->arrivals = atomic_load_explicit(&history->set_until, memory_order_relaxed);
    bora_ready_queue_set_mark(&history->ready, history->arrivals);
}

bool bora_reader_history_clear(struct bora_reader_history *history)
{
    for (int i = 0; i < FREES_PER_CALL; i++) {
        struct bora_sample *entry = bora_reader_history_take(history);
        if (entry) {
            free_entry(history, entry);
        } else if (bora_reader_history_reclaim(history, 1)) {
            bora_ready_queue_destroy(&history->ready, history->heap);
            return true;
        }
    }
    return false;
}

/* An instance gets one turn for the entries that it has now. If more have come by then it waits for
 * another, and such instances alternate with the queue, so that no busy one starves the rest. */
static void begin_turn(struct bora_reader_history *history, struct bora_instance *instance)
{
    history->current = instance;
    history->current_quota = instance ? bora_instance_ring_count(ring_of(instance)) : 0;
}

static bool choose_instance(struct bora_reader_history *history)
{
    bool from_unfinished = history->unfinished &&
                           (history->favour_unfinished || bora_ready_queue_empty(&history->ready));
    history->favour_unfinished = !from_unfinished;
    begin_turn(history,
               from_unfinished ? history->unfinished : bora_ready_queue_pop(&history->ready));
    if (from_unfinished && !(history->unfinished = history->current->next_unfinished))
        history->unfinished_end = &history->unfinished;
    return history->current;
}

/* NULL if a state change has just been withdrawn. */
static struct bora_sample *take_from_current(struct bora_reader_history *history)
{
    struct bora_instance *instance = history->current;
    bool more;
    struct bora_sample *entry = bora_instance_ring_pop(ring_of(instance), &more);
    if (more && history->current_quota-- > 1)
        return entry;
    history->current = NULL;
    if (more) {
        instance->next_unfinished = NULL;
        *history->unfinished_end = instance;
        history->unfinished_end = &instance->next_unfinished;
    }
    return entry;
}

struct bora_sample *bora_reader_history_take(struct bora_reader_history *history)
{
    if (!history->depth)
        return bora_ready_queue_pop(&history->ready);
    struct bora_sample *entry = NULL;
    while (!entry && (history->current || choose_instance(history)))
        entry = take_from_current(history);
    return entry;
}

static struct bora_sample **take_turn(struct bora_reader_history *history,
                                      struct bora_instance *instance, struct bora_sample **end)
{
    for (begin_turn(history, instance); history->current;)
        if ((*end = take_from_current(history)))
            end = &(*end)->next;
    return end;
}

void bora_reader_history_take_all(struct bora_reader_history *history, struct bora_sample **end)
{
    struct bora_instance *unfinished = history->unfinished;
    history->unfinished = NULL;
    history->unfinished_end = &history->unfinished;
    end = take_turn(history, history->current, end);
    while (unfinished) {
        struct bora_instance *instance = unfinished;
        unfinished = instance->next_unfinished;
        end = take_turn(history, instance, end);
    }
    for (uint64_t left = bora_ready_queue_length(&history->ready); left > 0; left--) {
        void *ready = bora_ready_queue_pop(&history->ready);
        if (history->depth) {
            end = take_turn(history, ready, end);
        } else {
            *end = ready;
            end = &(*end)->next;
        }
    }
    *end = NULL;
}

bool bora_reader_history_return(struct bora_reader_history *history, struct bora_sample *first)
{
    /* Buffers go straight back to the port: the worker may not visit for a long time. */
    bora_assume(first);
    struct bora_sample *last = first;
    uint32_t traits = 0;
    for (struct bora_sample *entry = first; entry; entry = entry->next) {
        if (entry->buffer)
            bora_buffer_release(entry->buffer);
        entry->buffer = NULL;
        traits |= entry->traits;
        last = entry;
    }
    last->next = atomic_load_explicit(&history->returned, memory_order_relaxed);
    /* Hands the entries to the worker; the order against `full` pairs with the refusal. */
    while (!atomic_compare_exchange_weak(&history->returned, &last->next, first)) {
    }
    return (atomic_load(&history->full) && atomic_exchange(&history->full, false)) ||
           (traits & BORA_ENTRY_FINAL);
}
