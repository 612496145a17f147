#include "engine/history/read_condition.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared
#define EACH_CONDITION(name, cache) \
    for (struct bora_read_condition *name = (cache)->conditions; (name); (name) = (name)->next)
// NOLINTEND(bugprone-macro-parentheses)

static void judge(struct bora_read_condition *condition, struct bora_sample *entry)
{
    bool accepted = !condition->accepts || (entry->traits & BORA_ENTRY_STATE_CHANGE
                                                ? entry->instance->accepted_by & condition->bit
                                                : condition->accepts(condition, entry));
    entry->accepted_by = (entry->accepted_by & ~condition->bit) | (accepted ? condition->bit : 0);
    entry->instance->accepted_by |= entry->accepted_by & condition->bit;
}

void bora_read_condition_reset(struct bora_reader_cache *cache,
                               struct bora_read_condition *condition, bora_time now)
{
    condition->passed_entry = &cache->entries;
    condition->passed_instance = &cache->instances;
    condition->passed_in_instance = NULL;
    condition->instances_to_revisit = 0;
    if (!cache->history)
        return;
    BORA_LIST_EACH(struct bora_instance, instance, &cache->instances, link) {
        instance->accepted_by &= ~condition->bit;
        instance->revisited_by &= ~condition->bit;
    }
    BORA_LIST_EACH(struct bora_sample, entry, &cache->entries, cache_link) {
        if (bora_has_expired(entry, now))
            bora_reader_cache_discard(cache, entry);
        else
            judge(condition, entry);
    }
}

bool bora_read_condition_add(struct bora_reader_cache *cache, struct bora_read_condition *condition,
                             bora_time now)
{
    uint64_t unused = UINT64_MAX;
    EACH_CONDITION(other, cache)
    unused &= ~other->bit;
    if (!unused)
        return false;
    condition->bit = unused & -unused;
    condition->next = cache->conditions;
    cache->conditions = condition;
    cache->tracked = true;
    bora_read_condition_reset(cache, condition, now);
    return true;
}

void bora_read_condition_remove(struct bora_reader_cache *cache,
                                struct bora_read_condition *condition)
{
    struct bora_read_condition **link = &cache->conditions;
    while (*link != condition)
        link = &(*link)->next;
    *link = condition->next;
    cache->tracked = cache->ranked || cache->conditions;
}

static void set_revisited(struct bora_read_condition *condition, struct bora_instance *instance,
                          bool revisited)
{
    if (((instance->revisited_by & condition->bit) != 0) == revisited)
        return;
    instance->revisited_by ^= condition->bit;
    condition->instances_to_revisit += revisited ? 1 : SIZE_MAX;
}

static bool instance_matches(const struct bora_read_condition *condition,
                             const struct bora_instance *instance)
{
    return !(bora_instance_states(instance, bora_instance_life(instance)) & ~condition->states);
}

static bool entry_matches(const struct bora_read_condition *condition,
                          const struct bora_sample *entry)
{
    return entry->accepted_by & condition->bit &&
           condition->states &
               (entry->traits & BORA_ENTRY_READ ? BORA_STATE_READ : BORA_STATE_NOT_READ);
}

/* Whether it matches, or a change of states could make it. Nothing ever becomes unread. */
static bool may_match(const struct bora_read_condition *condition, const struct bora_sample *entry)
{
    return entry->accepted_by & condition->bit &&
           (condition->states & BORA_STATE_READ || !(entry->traits & BORA_ENTRY_READ));
}

static bool changed_instance_matches(struct bora_reader_cache *cache,
                                     struct bora_read_condition *condition, bora_time now)
{
    for (struct bora_link *link; (link = condition->passed_instance->next) != &cache->instances;) {
        struct bora_instance *instance = BORA_CONTAINER(link, struct bora_instance, link);
        if (instance->revisited_by & condition->bit && instance_matches(condition, instance)) {
            struct bora_link *passed = condition->passed_in_instance;
            struct bora_sample *entry =
                bora_list_item(&instance->cached, (passed ? passed : &instance->cached)->next,
                               offsetof(struct bora_sample, instance_link));
            if (entry && bora_has_expired(entry, now))
                bora_reader_cache_discard(cache, entry);
            else if (entry && entry_matches(condition, entry))
                return true;
            else if (entry)
                condition->passed_in_instance = &entry->instance_link;
            if (entry)
                continue;
            /* Only a condition on read entries alone can have passed one that may yet match. */
            set_revisited(condition, instance, !(condition->states & BORA_STATE_NOT_READ));
        }
        condition->passed_instance = link;
        condition->passed_in_instance = NULL;
    }
    return false;
}

static bool later_entry_matches(struct bora_reader_cache *cache,
                                struct bora_read_condition *condition, bora_time now)
{
    for (struct bora_link *link; (link = condition->passed_entry->next) != &cache->entries;) {
        struct bora_sample *entry = BORA_CONTAINER(link, struct bora_sample, cache_link);
        if (bora_has_expired(entry, now)) {
            bora_reader_cache_discard(cache, entry);
            continue;
        }
        if (entry_matches(condition, entry) && instance_matches(condition, entry->instance))
            return true;
        if (may_match(condition, entry))
            set_revisited(condition, entry->instance, true);
        condition->passed_entry = link;
    }
    return false;
}

BORA_NOINLINE bool bora_read_condition_holds(struct bora_reader_cache *cache,
                                             struct bora_read_condition *condition, bora_time now)
{
    return later_entry_matches(cache, condition, now) ||
           changed_instance_matches(cache, condition, now);
}

static void step_off(struct bora_reader_cache *cache, const struct bora_instance *instance)
{
    EACH_CONDITION(condition, cache)
    {
        if (condition->passed_instance == &instance->link)
            condition->passed_instance = instance->link.previous;
        else if (condition->passed_instance->next == &instance->link)
            condition->passed_in_instance = NULL;
    }
}

static void revisit(struct bora_reader_cache *cache, struct bora_instance *instance)
{
    step_off(cache, instance);
    bora_unlink(&instance->link);
    bora_list_append(&cache->instances, &instance->link);
}

/* The worker changes a life before it sends the entry that says so. But a life never recurs, so
 * that entry finds it different from what was noted before any condition saw the old one. */
BORA_NOINLINE void bora_conditions_on_change(struct bora_reader_cache *cache,
                                             struct bora_instance *instance)
{
    uint64_t life = bora_instance_life(instance);
    uint64_t states = life | bora_instance_states(instance, life);
    if (instance->noted_states != states && instance->revisited_by)
        revisit(cache, instance);
    instance->noted_states = states;
}

BORA_NOINLINE void bora_conditions_on_added(struct bora_reader_cache *cache,
                                            struct bora_sample *entry)
{
    EACH_CONDITION(condition, cache)
    judge(condition, entry);
    bora_conditions_on_change(cache, entry->instance);
}

BORA_NOINLINE void bora_conditions_on_read(struct bora_reader_cache *cache,
                                           const struct bora_sample *entry)
{
    uint64_t waiting = 0;
    EACH_CONDITION(condition, cache)
    waiting |= condition->states & BORA_STATE_NOT_READ ? 0 : condition->bit;
    if (waiting & entry->accepted_by & entry->instance->revisited_by)
        revisit(cache, entry->instance);
}

BORA_NOINLINE void bora_conditions_on_removing(struct bora_reader_cache *cache,
                                               const struct bora_sample *entry)
{
    bool is_only_entry = entry->instance_link.next == entry->instance_link.previous;
    EACH_CONDITION(condition, cache)
    {
        if (condition->passed_entry == &entry->cache_link)
            condition->passed_entry = entry->cache_link.previous;
        if (condition->passed_in_instance == &entry->instance_link)
            condition->passed_in_instance = entry->instance_link.previous;
        if (is_only_entry)
            set_revisited(condition, entry->instance, false);
    }
    bora_conditions_on_change(cache, entry->instance);
}

BORA_NOINLINE void bora_conditions_on_forgetting(struct bora_reader_cache *cache,
                                                 struct bora_instance *instance)
{
    step_off(cache, instance);
}
