#include "engine/history/reader_cache.h"

#include "engine/history/latest.h"

/* A set that enters while it draws spoils a consumer's snapshot. It tries so often, then waits. */
#define SNAPSHOT_ATTEMPTS 3

static struct bora_sample *of_instance(struct bora_link *link)
{
    return BORA_CONTAINER(link, struct bora_sample, instance_link);
}

void bora_reader_cache_init(struct bora_reader_cache *stash, struct bora_reader_history *history,
                            bool presented, bool ordered, uint64_t seed)
{
    stash->history = history;
    stash->presented = presented;
    stash->ordered = ordered;
    stash->unread = &stash->entries;
    stash->by_key.seed = seed;
    bora_list_init(&stash->entries);
    bora_list_init(&stash->instances);
}

static void index_instance(struct bora_reader_cache *stash, struct bora_instance *instance)
{
    instance->by_key.key = instance->node.key;
    instance->by_handle.key = instance->occupied.key = instance->handle;
    bora_trie_put(bora_trie_slot(&stash->by_key, instance->by_key.key), &instance->by_key);
    bora_treap_insert(&stash->by_handle, &instance->by_handle);
    if (!bora_list_empty(&instance->stashed))
        bora_treap_insert(&stash->occupied, &instance->occupied);
}

BORA_NOINLINE static void adopt(struct bora_reader_cache *stash, struct bora_instance *instance)
{
    bora_list_init(&instance->stashed);
    instance->unread = &instance->stashed;
    bora_list_append(&stash->instances, &instance->link);
    if (stash->indexed)
        index_instance(stash, instance);
}

BORA_NOINLINE static void forget(struct bora_reader_cache *stash, struct bora_instance *instance)
{
    bora_unlink(&instance->link);
    if (stash->indexed) {
        bora_trie_remove(bora_trie_slot(&stash->by_key, instance->by_key.key));
        bora_treap_remove(&stash->by_handle, &instance->by_handle);
    }
    bora_reader_cache_release(stash, instance->farewell);
    instance->farewell = NULL;
}

static void append(struct bora_reader_cache *stash, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(stash->indexed) && bora_list_empty(&instance->stashed))
        bora_treap_insert(&stash->occupied, &instance->occupied);
    bora_list_append(&stash->entries, &entry->cache_link);
    bora_list_append(&instance->stashed, &entry->instance_link);
    if (stash->unread == &stash->entries)
        stash->unread = &entry->cache_link;
    if (instance->unread == &instance->stashed)
        instance->unread = &entry->instance_link;
    if (bora_unlikely(entry->traits & BORA_ENTRY_STATE_CHANGE))
        return;
    instance->values++;
    if (bora_unlikely(stash->ranked))
        bora_reader_cache_rank(stash, instance);
}

void bora_reader_cache_remove(struct bora_reader_cache *stash, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (stash->unread == &entry->cache_link)
        stash->unread = entry->cache_link.next;
    if (instance->unread == &entry->instance_link)
        instance->unread = entry->instance_link.next;
    bora_unlink(&entry->cache_link);
    bora_unlink(&entry->instance_link);
    instance->values -= !(entry->traits & BORA_ENTRY_STATE_CHANGE);
    if (bora_unlikely(stash->ranked) && entry->arrival == instance->by_write_time.tiebreak)
        bora_reader_cache_rank(stash, instance);
    if (!bora_list_empty(&instance->stashed))
        return;
    if (bora_unlikely(stash->indexed))
        bora_treap_remove(&stash->occupied, &instance->occupied);
    if (bora_unlikely(instance->farewell))
        forget(stash, instance);
}

/* Drops what a new entry makes out of date: an earlier notice, and what has been purged. */
BORA_NOINLINE static void make_way(struct bora_reader_cache *stash, const struct bora_sample *entry,
                                   uint64_t purged)
{
    struct bora_link *stashed = &entry->instance->stashed;
    struct bora_sample *last = of_instance(stashed->previous);
    if ((last->traits & BORA_ENTRY_STATE_CHANGE) && last->life != entry->life)
        bora_reader_cache_discard(stash, last);
    while (!bora_list_empty(stashed) && of_instance(stashed->next)->arrival <= purged)
        bora_reader_cache_discard(stash, of_instance(stashed->next));
}

/* False if there is nothing to show for it. */
static inline bool stow(struct bora_reader_cache *stash, struct bora_sample *entry, bora_time now)
{
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(!bora_linked(&instance->link)))
        adopt(stash, instance);
    if (bora_unlikely(instance->farewell)) {
        bora_reader_cache_release(stash, instance->farewell);
        instance->farewell = NULL;
    }
    uint64_t purged = atomic_load_explicit(&instance->purged_until, memory_order_relaxed);
    if (!bora_list_empty(&instance->stashed))
        make_way(stash, entry, purged);

    bool shown = entry->arrival > purged && !bora_has_expired(entry, now);
    if (bora_unlikely(entry->traits & BORA_ENTRY_STATE_CHANGE))
        shown &=
            !(entry->traits & BORA_ENTRY_HIDDEN) && entry->life == bora_instance_life(instance);
    if (bora_likely(shown)) {
        append(stash, entry);
        if (stash->history->depth && instance->values > stash->history->depth)
            bora_reader_cache_discard(stash, of_instance(instance->stashed.next));
    }
    if (bora_unlikely(entry->traits & BORA_ENTRY_FINAL)) {
        instance->farewell = entry;
        if (shown)
            bora_sample_share(entry);
        else if (bora_list_empty(&instance->stashed))
            forget(stash, instance);
    } else if (bora_unlikely(!shown)) {
        bora_reader_cache_release(stash, entry);
    }
    return shown;
}

void bora_reader_cache_fill(struct bora_reader_cache *stash, size_t count, bora_time now)
{
    for (struct bora_sample *entry; count && (entry = bora_reader_history_take(stash->history));)
        count -= stow(stash, entry, now);
}

static struct bora_sample *merge(struct bora_sample *one, struct bora_sample *other)
{
    struct bora_sample *merged, **end = &merged;
    while (one && other) {
        struct bora_sample **earlier = one->arrival <= other->arrival ? &one : &other;
        *end = *earlier;
        end = &(*earlier)->next;
        *earlier = *end;
    }
    *end = one ? one : other;
    return merged;
}

static struct bora_sample *sort_by_arrival(struct bora_sample *entries)
{
    struct bora_sample *runs[32] = {0}; /* each twice as long as the last */
    while (entries) {
        struct bora_sample *run = entries;
        entries = run->next;
        run->next = NULL;
        size_t i = 0;
        for (; runs[i]; runs[i++] = NULL)
            run = merge(runs[i], run);
        runs[i] = run;
    }
    for (size_t i = 0; i < BORA_LENGTH(runs); i++)
        entries = merge(runs[i], entries);
    return entries;
}

/* Returns the arrival number up to which `early` is a state that the reader really was in. */
static uint64_t draw_snapshot(struct bora_reader_cache *stash)
{
    struct bora_reader_history *history = stash->history;
    for (int attempt = 0; attempt < SNAPSHOT_ATTEMPTS; attempt++) {
        uint64_t horizon = bora_reader_history_last_visible(history);
        struct bora_sample *drawn;
        bora_reader_history_take_all(history, &drawn);
        if (drawn)
            stash->early = merge(stash->early, sort_by_arrival(drawn));
        /* A later set may have evicted part of an earlier one from the rings. */
        if (!history->depth ||
            atomic_load_explicit(&history->set_until, memory_order_relaxed) <= horizon)
            return horizon;
    }
    return 0;
}

BORA_NOINLINE void bora_reader_cache_fill_all(struct bora_reader_cache *stash, bora_time now)
{
    uint64_t horizon = UINT64_MAX;
    if (stash->presented)
        horizon = draw_snapshot(stash);
    else
        bora_reader_history_take_all(stash->history, &stash->early);
    for (struct bora_sample *entry; (entry = stash->early) && entry->arrival <= horizon;) {
        stash->early = entry->next;
        stow(stash, entry, now);
    }
    /* What is never asked for again must still expire. */
    for (struct bora_sample *oldest;
         (oldest = BORA_LIST_FIRST(&stash->entries, struct bora_sample, cache_link)) &&
         bora_has_expired(oldest, now);)
        bora_reader_cache_discard(stash, oldest);
}

void bora_reader_cache_mark_read(struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    for (; !(entry->traits & BORA_ENTRY_READ); instance->unread = instance->unread->next)
        of_instance(instance->unread)->traits |= BORA_ENTRY_READ;
}

void bora_reader_cache_clear(struct bora_reader_cache *stash)
{
    BORA_LIST_EACH(struct bora_sample, entry, &stash->entries, cache_link) {
        bora_reader_cache_discard(stash, entry);
    }
    for (struct bora_sample *entry; (entry = stash->early);) {
        stash->early = entry->next;
        bora_reader_cache_release(stash, entry);
    }
}

BORA_NOINLINE static void keep_indices(struct bora_reader_cache *stash)
{
    if (stash->indexed)
        return;
    stash->indexed = true;
    BORA_LIST_EACH(struct bora_instance, instance, &stash->instances, link) {
        index_instance(stash, instance);
    }
}

struct bora_instance *bora_reader_cache_find_key(struct bora_reader_cache *stash,
                                                 struct bora_key key)
{
    keep_indices(stash);
    struct bora_trie_node *node = *bora_trie_slot(&stash->by_key, key);
    return node ? BORA_CONTAINER(node, struct bora_instance, by_key) : NULL;
}

struct bora_instance *bora_reader_cache_find_handle(struct bora_reader_cache *stash,
                                                    uint64_t handle)
{
    keep_indices(stash);
    struct bora_treap_node *node = bora_treap_find(&stash->by_handle, handle);
    return node ? BORA_CONTAINER(node, struct bora_instance, by_handle) : NULL;
}

struct bora_instance *bora_reader_cache_find_occupied(struct bora_reader_cache *stash,
                                                      uint64_t handle)
{
    keep_indices(stash);
    struct bora_treap_node *node = bora_treap_from(&stash->occupied, handle);
    return node ? BORA_CONTAINER(node, struct bora_instance, occupied) : NULL;
}
