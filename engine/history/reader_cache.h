/* The consumer's side of a reader: the entries that it has moved out of the history, with their
 * sample and view states. Everything here belongs to one consumer at a time, and never allocates.
 *
 * A plain take moves only what it returns. Any other selection first moves all that has come since
 * the last, so its cost follows the arrivals, and the entries that its masks pass over. */
#pragma once

#include "engine/history/reader_history.h"

struct bora_reader_cache {
    struct bora_reader_history *history;
    bool uses_presentation; /* entries show only in order, and sets only whole */
    bool ordered;           /* selections keep the order of arrival across instances */
    bool indexed; /* the three maps are kept, since the application has asked for an instance */
    bool ranked;  /* so are the two rankings: see latest.h */
    bool tracked; /* it is ranked or has conditions, so that one test skips both */

    struct bora_link entries;
    struct bora_link *unread;     /* all before it have been read */
    struct bora_sample *released; /* to be given back */
    _Atomic uint64_t last_seen;   /* when last asked for data; any thread, relaxed */

    /* If set, bora_reader_cache_fill_all() calls this instead: see runtime/reader_group.h. */
    void (*fill)(struct bora_reader_cache *cache, bora_time now);
    bool one_at_a_time; /* as `fill` last decided: a selection has at most one entry */

    struct bora_sample *early; /* out of the history, but not yet visible */
    struct bora_link instances;
    struct bora_trie by_key;
    struct bora_treap by_handle;
    struct bora_treap occupied; /* those with entries */
    struct bora_treap current;  /* those with values, until the newest is found not current */
    struct bora_treap ended;
    struct bora_read_condition *conditions;
};

/* `cache` must be zeroed. */
void bora_reader_cache_init(struct bora_reader_cache *cache, struct bora_reader_history *history,
                            bool uses_presentation, bool ordered, uint64_t seed);

/* Each moves entries in from the history: up to `count` that can be shown, or all. `now` matters
 * only if the history is `expiring`. */
void bora_reader_cache_fill(struct bora_reader_cache *cache, size_t count, bora_time now);
void bora_reader_cache_fill_all(struct bora_reader_cache *cache, bora_time now);

/* The two halves of filling with all. The first moves what has come to `early`, and sets the
 * arrival number up to which that is a state that the reader really was in; it is false if a
 * coherent set spoiled that. The second moves entries on from `early`. */
bool bora_reader_cache_snapshot(struct bora_reader_cache *cache, uint64_t *last_visible);
void bora_reader_cache_show(struct bora_reader_cache *cache, uint64_t last_visible, bora_time now);

/* Sorts entries that are linked through `next`, and keeps equal ones in order. Any thread. */
struct bora_sample *bora_sort_by_arrival(struct bora_sample *entries);

/* Takes an entry out, and passes the cache's share of it to the caller. */
void bora_reader_cache_remove(struct bora_reader_cache *cache, struct bora_sample *entry);

/* Gives up one share of an entry. */
static inline void bora_reader_cache_release(struct bora_reader_cache *cache,
                                             struct bora_sample *entry)
{
    if (bora_sample_unshare(entry)) {
        entry->next = cache->released;
        cache->released = entry;
    }
}

static inline void bora_reader_cache_discard(struct bora_reader_cache *cache,
                                             struct bora_sample *entry)
{
    bora_reader_cache_remove(cache, entry);
    bora_reader_cache_release(cache, entry);
}

void bora_reader_cache_mark_read(struct bora_reader_cache *cache, struct bora_sample *entry);

/* Marks the entries of its instance that came before it. */
void bora_reader_cache_mark_older_read(struct bora_reader_cache *cache,
                                       const struct bora_sample *entry);

/* Releases every entry. */
void bora_reader_cache_clear(struct bora_reader_cache *cache);

/* These know only what is in the cache. NULL if there is no such instance. */
struct bora_instance *bora_reader_cache_find_key(struct bora_reader_cache *cache,
                                                 struct bora_key key);
struct bora_instance *bora_reader_cache_find_handle(struct bora_reader_cache *cache,
                                                    uint64_t handle);
/* The first instance with entries, from `handle` on. */
struct bora_instance *bora_reader_cache_find_occupied(struct bora_reader_cache *cache,
                                                      uint64_t handle);

/* Any thread, even before the two are set up. Whether anything has come since the application last
 * asked for data. */
static inline bool bora_reader_cache_has_new_data(struct bora_reader_cache *cache,
                                                  struct bora_reader_history *history)
{
    return bora_reader_history_last_visible(history) !=
           atomic_load_explicit(&cache->last_seen, memory_order_relaxed);
}

static inline void bora_reader_cache_reset_new_data(struct bora_reader_cache *cache,
                                                    struct bora_reader_history *history)
{
    atomic_store_explicit(&cache->last_seen, bora_reader_history_last_visible(history),
                          memory_order_relaxed);
}
