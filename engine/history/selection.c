#include "engine/history/selection.h"

#define ANY_STATE (BORA_SAMPLE_STATES | BORA_VIEW_STATES | BORA_INSTANCE_STATES)

struct selection {
    struct bora_reader_cache *cache;
    const struct bora_query *query;
    size_t room;
    struct bora_sample *first;
    struct bora_sample **end;
};

/* An instance's states are read once, so that they are the same throughout a selection. */
static inline uint32_t states_of(const struct bora_sample *entry)
{
    struct bora_instance *instance = entry->instance;
    if (!instance->picks) {
        instance->picked_life = bora_instance_life(instance);
        instance->picked_states = bora_instance_states(instance, instance->picked_life);
    }
    return instance->picked_states |
           (entry->traits & BORA_ENTRY_READ ? BORA_STATE_READ : BORA_STATE_NOT_READ);
}

static inline void consider(struct selection *selection, struct bora_sample *entry)
{
    if (bora_has_expired(entry, selection->query->now)) {
        bora_reader_cache_discard(selection->cache, entry);
        return;
    }
    const struct bora_read_condition *condition = selection->query->condition;
    if ((condition && !(entry->accepted_by & condition->bit)) ||
        states_of(entry) & ~selection->query->states)
        return;
    struct bora_instance *instance = entry->instance;
    struct bora_sample **place =
        instance->picks && !selection->cache->ordered ? &instance->last_pick->next : selection->end;
    entry->next = *place;
    *place = entry;
    if (place == selection->end)
        selection->end = &entry->next;
    instance->last_pick = entry;
    instance->picks++;
    selection->room--;
}

/* Walks a list of entries whose links lie at `offset`. */
static inline void scan(struct selection *selection, struct bora_link *from,
                        const struct bora_link *end, size_t offset)
{
    for (struct bora_link *link = from, *next; link != end && selection->room; link = next) {
        next = link->next;
        consider(selection, bora_list_item(end, link, offset));
    }
}

BORA_NOINLINE static void scan_instance(struct selection *selection, struct bora_instance *instance)
{
    uint32_t states = selection->query->states;
    scan(selection, states & BORA_STATE_READ ? instance->cached.next : instance->unread,
         &instance->cached, offsetof(struct bora_sample, instance_link));
}

BORA_NOINLINE static struct bora_link *first_unread(struct bora_reader_cache *cache)
{
    while (cache->unread != &cache->entries &&
           BORA_CONTAINER(cache->unread, struct bora_sample, cache_link)->traits & BORA_ENTRY_READ)
        cache->unread = cache->unread->next;
    return cache->unread;
}

/* No entry before this one can be selected. */
static inline struct bora_link *first_candidate(struct bora_reader_cache *cache,
                                                const struct bora_query *query)
{
    struct bora_read_condition *condition = query->condition;
    if (condition && !bora_read_condition_holds(cache, condition, query->now))
        return &cache->entries;
    if (condition && !condition->instances_to_revisit)
        return condition->passed_entry->next;
    return query->states & BORA_STATE_READ ? cache->entries.next : first_unread(cache);
}

struct bora_sample *bora_reader_cache_select(struct bora_reader_cache *cache,
                                             const struct bora_query *query)
{
    size_t room = query->capacity;
    bool of_all = !query->instance && !query->next;
    if (bora_likely(of_all && query->take && query->states == ANY_STATE && !query->condition &&
                    !cache->uses_presentation && bora_list_empty(&cache->entries))) {
        bora_reader_cache_fill(cache, room, query->now);
    } else {
        bora_reader_cache_fill_all(cache, query->now);
        room = cache->one_at_a_time && !query->lists ? bora_min(room, 1) : room;
    }

    struct selection selection = {cache, query, room, NULL, &selection.first};
    struct bora_instance *instance;
    if (bora_likely(of_all)) {
        scan(&selection, first_candidate(cache, query), &cache->entries,
             offsetof(struct bora_sample, cache_link));
    } else if (query->next) {
        for (uint64_t after = query->instance;
             !selection.first && selection.room && after != UINT64_MAX &&
             (instance = bora_reader_cache_find_occupied(cache, after + 1));
             after = instance->handle)
            scan_instance(&selection, instance);
    } else if ((instance = bora_reader_cache_find_handle(cache, query->instance))) {
        scan_instance(&selection, instance);
    }
    return selection.first;
}

struct bora_sample *bora_reader_cache_select_one(struct bora_reader_cache *cache,
                                                 struct bora_sample *entry)
{
    struct selection selection = {cache, &(struct bora_query){.states = ANY_STATE}, 1, NULL,
                                  &selection.first};
    consider(&selection, entry);
    return selection.first;
}
