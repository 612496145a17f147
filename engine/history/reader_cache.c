#include "engine/history/reader_cache.h"

#include "engine/history/latest.h"
#include "engine/history/read_condition.h"

/* A coherent set that arrives meanwhile spoils a snapshot. After so many, a later read tries
 * again. */
#define SNAPSHOT_ATTEMPTS 3

static struct bora_sample *of_instance(struct bora_link *link)
{
    return BORA_CONTAINER(link, struct bora_sample, instance_link);
}

void bora_reader_cache_init(struct bora_reader_cache *cache, struct bora_reader_history *history,
                            bool uses_presentation, bool ordered, uint64_t seed)
{
    cache->history = history;
    cache->uses_presentation = uses_presentation;
    cache->ordered = ordered;
    cache->unread = &cache->entries;
    cache->by_key.seed = seed;
    bora_list_init(&cache->entries);
    bora_list_init(&cache->instances);
}

static void index_instance(struct bora_reader_cache *cache, struct bora_instance *instance)
{
    instance->by_key.key = instance->node.key;
    instance->by_handle.key = instance->occupied.key = instance->handle;
    instance->by_handle.tiebreak = instance->occupied.tiebreak =
        bora_key_path(instance->node.key, cache->by_key.seed);
    bora_trie_put(bora_trie_slot(&cache->by_key, instance->by_key.key), &instance->by_key);
    bora_treap_insert(&cache->by_handle, &instance->by_handle);
    if (!bora_list_empty(&instance->cached))
        bora_treap_insert(&cache->occupied, &instance->occupied);
}

BORA_NOINLINE static void adopt(struct bora_reader_cache *cache, struct bora_instance *instance)
{
    bora_list_init(&instance->cached);
    instance->unread = &instance->cached;
    instance->accepted_by = instance->revisited_by = 0;
    bora_list_append(&cache->instances, &instance->link);
    if (cache->indexed)
        index_instance(cache, instance);
}

BORA_NOINLINE static void forget(struct bora_reader_cache *cache, struct bora_instance *instance)
{
    if (cache->conditions)
        bora_conditions_on_forgetting(cache, instance);
    bora_unlink(&instance->link);
    if (cache->indexed) {
        bora_trie_remove(bora_trie_slot(&cache->by_key, instance->by_key.key));
        bora_treap_remove(&cache->by_handle, &instance->by_handle);
    }
    bora_reader_cache_release(cache, instance->final_entry);
    instance->final_entry = NULL;
}

BORA_NOINLINE static void track(struct bora_reader_cache *cache, struct bora_sample *entry)
{
    if (cache->ranked && !(entry->traits & BORA_ENTRY_STATE_CHANGE))
        bora_reader_cache_rank(cache, entry->instance);
    if (cache->conditions)
        bora_conditions_on_added(cache, entry);
}

static void append(struct bora_reader_cache *cache, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(cache->indexed) && bora_list_empty(&instance->cached))
        bora_treap_insert(&cache->occupied, &instance->occupied);
    bora_list_append(&cache->entries, &entry->cache_link);
    bora_list_append(&instance->cached, &entry->instance_link);
    if (cache->unread == &cache->entries)
        cache->unread = &entry->cache_link;
    if (instance->unread == &instance->cached)
        instance->unread = &entry->instance_link;
    if (bora_likely(!(entry->traits & BORA_ENTRY_STATE_CHANGE)))
        instance->values++;
    if (bora_unlikely(cache->tracked))
        track(cache, entry);
}

static inline void unlink_entry(struct bora_sample *entry)
{
    bora_unlink(&entry->cache_link);
    bora_unlink(&entry->instance_link);
    entry->instance->values -= !(entry->traits & BORA_ENTRY_STATE_CHANGE);
}

BORA_NOINLINE static void unlink_tracked(struct bora_reader_cache *cache, struct bora_sample *entry)
{
    if (cache->conditions)
        bora_conditions_on_removing(cache, entry);
    unlink_entry(entry);
    if (cache->ranked && entry->arrival == entry->instance->by_write_time.tiebreak)
        bora_reader_cache_rank(cache, entry->instance);
}

void bora_reader_cache_remove(struct bora_reader_cache *cache, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (cache->unread == &entry->cache_link)
        cache->unread = entry->cache_link.next;
    if (instance->unread == &entry->instance_link)
        instance->unread = entry->instance_link.next;
    if (bora_unlikely(cache->tracked))
        unlink_tracked(cache, entry);
    else
        unlink_entry(entry);
    if (!bora_list_empty(&instance->cached))
        return;
    if (bora_unlikely(cache->indexed))
        bora_treap_remove(&cache->occupied, &instance->occupied);
    if (bora_unlikely(instance->final_entry))
        forget(cache, instance);
}

/* Drops what a new entry makes out of date: an earlier state change, and what has been purged. */
BORA_NOINLINE static void discard_outdated(struct bora_reader_cache *cache,
                                           const struct bora_sample *entry, uint64_t purged)
{
    struct bora_link *cached = &entry->instance->cached;
    struct bora_sample *last = of_instance(cached->previous);
    if ((last->traits & BORA_ENTRY_STATE_CHANGE) && last->life != entry->life)
        bora_reader_cache_discard(cache, last);
    while (!bora_list_empty(cached) && of_instance(cached->next)->arrival <= purged)
        bora_reader_cache_discard(cache, of_instance(cached->next));
}

/* Adds an entry, and evicts the oldest beyond the depth. False if the entry is not to be shown. */
static inline bool insert(struct bora_reader_cache *cache, struct bora_sample *entry, bora_time now)
{
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(!bora_linked(&instance->link)))
        adopt(cache, instance);
    if (bora_unlikely(instance->final_entry)) {
        bora_reader_cache_release(cache, instance->final_entry);
        instance->final_entry = NULL;
    }
    uint64_t purged = atomic_load_explicit(&instance->purged_until, memory_order_relaxed);
    if (!bora_list_empty(&instance->cached))
        discard_outdated(cache, entry, purged);

    bool shown = entry->arrival > purged && !bora_has_expired(entry, now);
    if (bora_unlikely(entry->traits & BORA_ENTRY_STATE_CHANGE))
        shown &=
            !(entry->traits & BORA_ENTRY_HIDDEN) && entry->life == bora_instance_life(instance);
    if (bora_likely(shown)) {
        append(cache, entry);
        if (cache->history->depth && instance->values > cache->history->depth)
            bora_reader_cache_discard(cache, of_instance(instance->cached.next));
    } else if (cache->conditions) {
        bora_conditions_on_change(cache, instance);
    }
    if (bora_unlikely(entry->traits & BORA_ENTRY_FINAL)) {
        instance->final_entry = entry;
        if (shown)
            bora_sample_share(entry);
        else if (bora_list_empty(&instance->cached))
            forget(cache, instance);
    } else if (bora_unlikely(!shown)) {
        bora_reader_cache_release(cache, entry);
    }
    return shown;
}

void bora_reader_cache_fill(struct bora_reader_cache *cache, size_t count, bora_time now)
{
    for (struct bora_sample *entry; count && (entry = bora_reader_history_take(cache->history));)
        count -= insert(cache, entry, now);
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

struct bora_sample *bora_sort_by_arrival(struct bora_sample *entries)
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

bool bora_reader_cache_snapshot(struct bora_reader_cache *cache, uint64_t *last_visible)
{
    struct bora_reader_history *history = cache->history;
    *last_visible = bora_reader_history_last_visible(history);
    struct bora_sample *taken;
    bora_reader_history_take_all(history, &taken);
    if (taken)
        cache->early = merge(cache->early, bora_sort_by_arrival(taken));
    /* A later set may have evicted part of an earlier one from the rings. */
    return !history->depth ||
           atomic_load_explicit(&history->set_until, memory_order_relaxed) <= *last_visible;
}

static uint64_t take_snapshot(struct bora_reader_cache *cache)
{
    uint64_t last_visible;
    for (int attempt = 0; attempt < SNAPSHOT_ATTEMPTS; attempt++)
        if (bora_reader_cache_snapshot(cache, &last_visible))
            return last_visible;
    return 0;
}

BORA_NOINLINE void bora_reader_cache_fill_all(struct bora_reader_cache *cache, bora_time now)
{
    if (cache->fill) {
        cache->fill(cache, now);
    } else if (cache->uses_presentation) {
        bora_reader_cache_show(cache, take_snapshot(cache), now);
    } else {
        bora_reader_history_take_all(cache->history, &cache->early);
        bora_reader_cache_show(cache, UINT64_MAX, now);
    }
}

void bora_reader_cache_show(struct bora_reader_cache *cache, uint64_t last_visible, bora_time now)
{
    for (struct bora_sample *entry; (entry = cache->early) && entry->arrival <= last_visible;) {
        cache->early = entry->next;
        insert(cache, entry, now);
    }
    /* What is never asked for again must still expire. */
    for (struct bora_sample *oldest;
         (oldest = BORA_LIST_FIRST(&cache->entries, struct bora_sample, cache_link)) &&
         bora_has_expired(oldest, now);)
        bora_reader_cache_discard(cache, oldest);
}

void bora_reader_cache_mark_read(struct bora_reader_cache *cache, struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(cache->conditions)) {
        if (!(entry->traits & BORA_ENTRY_READ))
            bora_conditions_on_read(cache, entry);
        bora_conditions_on_change(cache, instance);
    }
    entry->traits |= BORA_ENTRY_READ;
    while (instance->unread != &instance->cached &&
           of_instance(instance->unread)->traits & BORA_ENTRY_READ)
        instance->unread = instance->unread->next;
}

void bora_reader_cache_mark_older_read(struct bora_reader_cache *cache,
                                       const struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    while (instance->unread != &instance->cached &&
           of_instance(instance->unread)->arrival < entry->arrival)
        bora_reader_cache_mark_read(cache, of_instance(instance->unread));
}

void bora_reader_cache_clear(struct bora_reader_cache *cache)
{
    BORA_LIST_EACH(struct bora_sample, entry, &cache->entries, cache_link) {
        bora_reader_cache_discard(cache, entry);
    }
    for (struct bora_sample *entry; (entry = cache->early);) {
        cache->early = entry->next;
        bora_reader_cache_release(cache, entry);
    }
}

BORA_NOINLINE static void keep_indices(struct bora_reader_cache *cache)
{
    if (cache->indexed)
        return;
    cache->indexed = true;
    BORA_LIST_EACH(struct bora_instance, instance, &cache->instances, link) {
        index_instance(cache, instance);
    }
}

struct bora_instance *bora_reader_cache_find_key(struct bora_reader_cache *cache,
                                                 struct bora_key key)
{
    keep_indices(cache);
    struct bora_trie_node *node = *bora_trie_slot(&cache->by_key, key);
    return node ? BORA_CONTAINER(node, struct bora_instance, by_key) : NULL;
}

struct bora_instance *bora_reader_cache_find_handle(struct bora_reader_cache *cache,
                                                    uint64_t handle)
{
    keep_indices(cache);
    struct bora_treap_node *node = bora_treap_find(&cache->by_handle, handle);
    return node ? BORA_CONTAINER(node, struct bora_instance, by_handle) : NULL;
}

struct bora_instance *bora_reader_cache_find_occupied(struct bora_reader_cache *cache,
                                                      uint64_t handle)
{
    keep_indices(cache);
    struct bora_treap_node *node = bora_treap_from(&cache->occupied, handle);
    return node ? BORA_CONTAINER(node, struct bora_instance, occupied) : NULL;
}
