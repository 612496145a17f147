#include "engine/history/reader_history.h"

#include "engine/history/instance_ring.h"

/* More than one, so that a backlog is reclaimed faster than samples arrive. */
#define RECLAIMS_PER_ADD 4
#define FREES_PER_CLEAR 1024
#define MOST_RESERVED_FOR_INSTANCES ((size_t)64 << 20)

/* Followed in its block by a bora_instance_ring. */
struct bora_instance {
    struct bora_trie_node node;
    uint64_t samples;           /* the worker's: those not yet reclaimed */
    struct bora_instance *next; /* the consumer's */
};

static struct bora_instance_ring *ring_of(struct bora_instance *instance)
{
    return (struct bora_instance_ring *)(instance + 1);
}

static size_t instance_size(const struct bora_reader_history *history)
{
    return sizeof(struct bora_instance) + sizeof(struct bora_instance_ring) +
           bora_instance_ring_slots(history->depth) * sizeof(void *);
}

void bora_reader_history_init(struct bora_reader_history *history, struct bora_heap *heap,
                              uint32_t depth, uint32_t max_samples, uint64_t seed)
{
    history->heap = heap;
    history->depth = depth;
    history->max_samples = max_samples ? max_samples : UINT64_MAX;
    history->instances.seed = seed;
    history->unfinished_end = &history->unfinished;
}

bool bora_reader_history_reserve(struct bora_reader_history *history, bool keyed,
                                 size_t payload_size)
{
    struct bora_heap *heap = history->heap;
    size_t samples = history->max_samples + 2; /* one arriving, and one waiting for room */
    if (history->depth) {
        size_t instances =
            bora_min(keyed ? samples : 1, MOST_RESERVED_FOR_INSTANCES / instance_size(history));
        if (!bora_heap_reserve(heap, instance_size(history), instances))
            return false;
    }
    /* The heap splits these to serve samples that are smaller, or that stay in their buffers. */
    return bora_heap_reserve(heap, sizeof(struct bora_sample) + payload_size, samples) &&
           bora_heap_reserve(heap, sizeof(struct bora_sample), 2 * samples) &&
           bora_heap_reserve(heap, sizeof(struct bora_ready_chunk),
                             2 * samples / BORA_CHUNK_ENTRIES + 3);
}

static bool is_notice(const struct bora_sample *sample)
{
    return sample->traits & BORA_NOT_ALIVE;
}

static void drop_reference(struct bora_reader_history *history, struct bora_instance *instance)
{
    /* With no sample out, the consumer has emptied the ring and let go of it. */
    if (instance && --instance->samples == 0) {
        bora_trie_remove(bora_trie_slot(&history->instances, instance->node.key));
        bora_heap_free(history->heap, instance, instance_size(history));
    }
}

static void free_sample(struct bora_reader_history *history, struct bora_sample *sample)
{
    drop_reference(history, sample->instance);
    history->held[is_notice(sample)]--;
    bora_sample_free(history->heap, sample);
}

static bool reclaim_one(struct bora_reader_history *history)
{
    if (!history->reclaimable) {
        if (!atomic_load_explicit(&history->returned, memory_order_relaxed))
            return false;
        /* Pairs with the push in bora_reader_history_return(). */
        history->reclaimable =
            atomic_exchange_explicit(&history->returned, NULL, memory_order_acquire);
    }
    struct bora_sample *sample = history->reclaimable;
    history->reclaimable = sample->next;
    free_sample(history, sample);
    return true;
}

/* Finds or makes the instance, and takes a reference for the arriving sample. */
static struct bora_instance *refer_to_instance(struct bora_reader_history *history,
                                               struct bora_key key)
{
    struct bora_trie_node **slot = bora_trie_slot(&history->instances, key);
    if (!*slot) {
        struct bora_instance *created = bora_heap_allocate(history->heap, instance_size(history));
        if (!created)
            return NULL;
        created->node.key = key;
        created->samples = 0;
        bora_instance_ring_init(ring_of(created), history->depth);
        bora_trie_put(slot, &created->node);
    }
    struct bora_instance *instance = BORA_CONTAINER(*slot, struct bora_instance, node);
    instance->samples++;
    return instance;
}

static bool would_displace(const struct bora_reader_history *history,
                           struct bora_instance *instance, bool notice)
{
    struct bora_instance_ring *ring = ring_of(instance);
    uint32_t count = bora_instance_ring_count(ring);
    return notice ? count && ring->ends_in_notice : count >= history->depth + ring->ends_in_notice;
}

static bool has_room(struct bora_reader_history *history, struct bora_instance *instance,
                     bool notice)
{
    if (bora_likely(history->held[notice] < history->max_samples))
        return true;
    /* Keep last makes its own room. If the consumer wins the race for the oldest sample, the limit
     * is passed by one until that is given back. */
    if (instance && history->held[notice] == history->max_samples &&
        would_displace(history, instance, notice))
        return true;
    for (;;) {
        /* Sequentially consistent, like their partners in bora_reader_history_return(): either
         * this sees the returned sample, or that sees the flag. */
        atomic_store(&history->full, true);
        if (!history->reclaimable && !atomic_load(&history->returned))
            return false;
        reclaim_one(history);
        if (history->held[notice] < history->max_samples)
            return true;
    }
}

bool bora_reader_history_has_room_for_notice(struct bora_reader_history *history)
{
    return has_room(history, NULL, true);
}

static void add_to_instance(struct bora_reader_history *history, struct bora_sample *sample,
                            bool notice, struct bora_context *context)
{
    struct bora_instance *instance = sample->instance;
    struct bora_sample *withdrawn = bora_instance_ring_withdraw(ring_of(instance));
    if (withdrawn && notice) /* unregistering does not undo disposing */
        sample->traits |= withdrawn->traits & BORA_DISPOSED;
    void *evicted;
    if (bora_instance_ring_push(ring_of(instance), history->depth, sample, notice, &evicted))
        bora_ready_queue_push(&history->ready, instance);
    if (withdrawn)
        free_sample(history, withdrawn);
    if (evicted) {
        free_sample(history, evicted);
        bora_count(context, BORA_COUNT_EVICTED);
    }
}

enum bora_delivery bora_reader_history_add(struct bora_reader_history *history,
                                           struct bora_sample *sample, struct bora_context *context)
{
    /* The instance first, so that reclaiming its last sample does not free it. */
    struct bora_instance *instance =
        history->depth ? refer_to_instance(history, sample->key_hash) : NULL;
    for (int i = 0; i < RECLAIMS_PER_ADD && reclaim_one(history); i++) {
    }
    if (history->depth && !instance)
        return BORA_SHORT;

    bool notice = is_notice(sample);
    bool room = has_room(history, instance, notice);
    struct bora_sample *kept = room && bora_ready_queue_reserve(&history->ready, history->heap)
                                   ? bora_sample_keep(history->heap, sample, context)
                                   : NULL;
    if (bora_unlikely(!kept)) {
        drop_reference(history, instance);
        return room ? BORA_SHORT : BORA_FULL;
    }
    kept->instance = instance;
    history->held[notice]++;
    if (instance)
        add_to_instance(history, kept, notice, context);
    else
        bora_ready_queue_push(&history->ready, kept);
    return BORA_KEPT;
}

bool bora_reader_history_clear(struct bora_reader_history *history)
{
    for (int i = 0; i < FREES_PER_CLEAR; i++) {
        struct bora_sample *sample = bora_reader_history_take(history);
        if (sample) {
            free_sample(history, sample);
        } else if (!reclaim_one(history)) {
            bora_ready_queue_destroy(&history->ready, history->heap);
            return true;
        }
    }
    return false;
}

/* An instance gets one turn for the samples that it has now. If more have come by then it waits for
 * another, and such instances alternate with the queue, so that no busy one starves the rest. */
static bool choose_instance(struct bora_reader_history *history)
{
    bool from_unfinished = history->unfinished &&
                           (history->favour_unfinished || bora_ready_queue_empty(&history->ready));
    history->favour_unfinished = !from_unfinished;
    history->current =
        from_unfinished ? history->unfinished : bora_ready_queue_pop(&history->ready);
    if (!history->current)
        return false;
    if (from_unfinished && !(history->unfinished = history->current->next))
        history->unfinished_end = &history->unfinished;
    history->current_quota = bora_instance_ring_count(ring_of(history->current));
    return true;
}

static struct bora_sample *take_from_instances(struct bora_reader_history *history)
{
    struct bora_sample *sample = NULL;
    while (!sample && (history->current || choose_instance(history))) {
        struct bora_instance *instance = history->current;
        bool more;
        sample = bora_instance_ring_pop(ring_of(instance), &more);
        if (more && history->current_quota-- > 1)
            continue;
        history->current = NULL;
        if (more) {
            instance->next = NULL;
            *history->unfinished_end = instance;
            history->unfinished_end = &instance->next;
        }
    }
    return sample;
}

struct bora_sample *bora_reader_history_take(struct bora_reader_history *history)
{
    struct bora_sample *sample = history->put_back;
    if (bora_unlikely(sample)) {
        history->put_back = NULL;
        return sample;
    }
    return history->depth ? take_from_instances(history) : bora_ready_queue_pop(&history->ready);
}

bool bora_reader_history_has_samples(struct bora_reader_history *history)
{
    return history->put_back || history->current || history->unfinished ||
           !bora_ready_queue_empty(&history->ready);
}

bool bora_reader_history_return(struct bora_reader_history *history, struct bora_sample *first)
{
    /* Buffers go straight back to the port: the worker may not visit this reader for a long time.
     */
    struct bora_sample *last = first;
    for (struct bora_sample *sample = first; sample; sample = sample->next) {
        if (sample->buffer)
            bora_buffer_release(sample->buffer);
        sample->buffer = NULL;
        last = sample;
    }
    last->next = atomic_load_explicit(&history->returned, memory_order_relaxed);
    /* Hands the samples to reclaim_one(); the order against `full` pairs with has_room(). */
    while (!atomic_compare_exchange_weak(&history->returned, &last->next, first)) {
    }
    return atomic_load(&history->full) && atomic_exchange(&history->full, false);
}
