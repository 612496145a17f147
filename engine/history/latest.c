#include "engine/history/latest.h"

static struct bora_sample *newest_value(struct bora_instance *instance)
{
    if (!instance || !instance->values)
        return NULL;
    struct bora_link *link = instance->cached.previous;
    while (BORA_CONTAINER(link, struct bora_sample, instance_link)->traits &
           BORA_ENTRY_STATE_CHANGE)
        link = link->previous;
    return BORA_CONTAINER(link, struct bora_sample, instance_link);
}

static void move_to(struct bora_instance *instance, struct bora_treap *ranking,
                    const struct bora_sample *value)
{
    if (instance->ranking)
        bora_treap_remove(instance->ranking, &instance->by_write_time);
    if (!(instance->ranking = value ? ranking : NULL))
        return;
    instance->by_write_time.key = (uint64_t)value->write_time.ns - (uint64_t)INT64_MIN;
    instance->by_write_time.tiebreak = value->arrival;
    bora_treap_insert(ranking, &instance->by_write_time);
}

BORA_NOINLINE void bora_reader_cache_rank(struct bora_reader_cache *cache,
                                          struct bora_instance *instance)
{
    move_to(instance, &cache->current, newest_value(instance));
}

static void keep_rankings(struct bora_reader_cache *cache)
{
    if (cache->ranked)
        return;
    cache->ranked = cache->tracked = true;
    BORA_LIST_EACH(struct bora_instance, instance, &cache->instances, link) {
        bora_reader_cache_rank(cache, instance);
    }
}

/* A value that has stopped being current never is again, so each moves to `ended` only once. */
static struct bora_sample *newest_in(struct bora_reader_cache *cache, struct bora_treap *ranking,
                                     bora_time now)
{
    for (struct bora_treap_node *last; (last = bora_treap_last(ranking));) {
        struct bora_sample *value =
            newest_value(BORA_CONTAINER(last, struct bora_instance, by_write_time));
        if (bora_has_expired(value, now))
            bora_reader_cache_discard(cache, value);
        else if (ranking == &cache->current && !bora_value_is_current(value))
            move_to(value->instance, &cache->ended, value);
        else
            return value;
    }
    return NULL;
}

static struct bora_sample *latest_of_all(struct bora_reader_cache *cache, bora_past_time fresh_from,
                                         bora_time now)
{
    keep_rankings(cache);
    struct bora_sample *current = newest_in(cache, &cache->current, now);
    if (current && bora_reached(current->write_time, fresh_from))
        return current;
    /* Discarding an expired value can make an older one the newest of its instance. */
    struct bora_sample *ended = newest_in(cache, &cache->ended, now);
    current = newest_in(cache, &cache->current, now);
    return !ended || (current && bora_reached(current->write_time, ended->write_time)) ? current
                                                                                       : ended;
}

static struct bora_sample *latest_of_one(struct bora_reader_cache *cache, uint64_t handle,
                                         bora_time now)
{
    struct bora_instance *instance = bora_reader_cache_find_handle(cache, handle);
    struct bora_sample *value;
    while ((value = newest_value(instance)) && bora_has_expired(value, now))
        bora_reader_cache_discard(cache, value);
    return value;
}

struct bora_sample *bora_reader_cache_select_latest(struct bora_reader_cache *cache,
                                                    uint64_t handle, bora_past_time fresh_from,
                                                    bora_time now)
{
    bora_reader_cache_fill_all(cache, now);
    struct bora_sample *value =
        handle ? latest_of_one(cache, handle, now) : latest_of_all(cache, fresh_from, now);
    if (!value)
        return NULL;
    bora_reader_cache_mark_older_read(cache, value);
    return bora_reader_cache_select_one(cache, value);
}
