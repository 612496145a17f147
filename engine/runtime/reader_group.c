#include "engine/runtime/data_reader.h"
#include "engine/runtime/runtime.h"
#include "engine/runtime/worker_claim.h"

/* A commit spoils a snapshot. After so many, the readers stay as they were for now. */
#define SNAPSHOT_ATTEMPTS 3

#define EACH_READER(name, group) \
    BORA_LIST_EACH(struct bora_data_reader, name, &(group)->readers, membership.link)

void bora_reader_group_init(struct bora_reader_group *group, struct bora_runtime *runtime,
                            bool has_group_scope, bool coherent, bool ordered)
{
    group->runtime = runtime;
    group->has_group_scope = has_group_scope && (coherent || ordered);
    bora_list_init(&group->readers);
    struct bora_group_subscriber *subscriber = &group->subscriber;
    subscriber->coherent = coherent;
    subscriber->ordered = ordered;
    subscriber->control = runtime->control.discovery.mailbox;
    for (unsigned i = 0; i < runtime->worker_count; i++)
        subscriber->homes[i] = &runtime->workers[i]->home.mailbox;
    bora_group_subscriber_init(subscriber);
}

void bora_reader_group_destroy(struct bora_reader_group *group)
{
    struct bora_runtime *runtime = group->runtime;
    for (;;) {
        bora_control_lock(&runtime->control);
        bora_control_drain(&runtime->control);
        bool is_used = group->subscriber.publishers;
        bora_control_unlock(&runtime->control);
        if (!is_used)
            return;
        for (unsigned i = 0; i < runtime->worker_count; i++)
            bora_worker_await_orders(runtime->workers[i]);
    }
}

static bool has_news(struct bora_data_reader *reader)
{
    return bora_reader_history_last_visible(&reader->admission.history) >
           reader->membership.visible;
}

/* Whoever was woken for what is not yet visible must be woken again. */
static void announce_again(struct bora_reader_group *group)
{
    EACH_READER(reader, group)
    {
        if (has_news(reader))
            bora_data_reader_announce_again(reader);
    }
}

static bool take_snapshots(struct bora_reader_group *group)
{
    uint64_t commits = atomic_load(&group->subscriber.commits);
    if (commits % 2)
        return false;
    EACH_READER(reader, group)
    {
        if (!bora_reader_cache_snapshot(&reader->cache, &reader->membership.snapshot))
            return false;
    }
    return atomic_load(&group->subscriber.commits) == commits;
}

/* With `lock`. Each reader that is not in use is filled at once, so that one that is ignored still
 * keeps to its depth. */
static void refresh(struct bora_reader_group *group)
{
    for (int attempt = 1; !take_snapshots(group); attempt++) {
        if (attempt == SNAPSHOT_ATTEMPTS) {
            announce_again(group);
            return;
        }
    }
    EACH_READER(reader, group)
    {
        reader->membership.visible = reader->membership.snapshot;
        if (reader->cache.early && bora_try_lock(&reader->lock)) {
            bora_reader_cache_show(&reader->cache, reader->membership.visible,
                                   bora_data_reader_now(reader));
            bora_data_reader_unlock(reader);
        }
    }
}

static void fill(struct bora_reader_cache *cache, bora_time now)
{
    struct bora_data_reader *reader = BORA_CONTAINER(cache, struct bora_data_reader, cache);
    struct bora_reader_group *group = reader->membership.group;
    if (bora_lock_endpoint(&group->lock) < 0)
        return;
    bool in_access = group->accesses;
    if (!in_access && has_news(reader))
        refresh(group);
    cache->one_at_a_time = in_access && bora_reader_group_is_ordered(group);
    bora_reader_cache_show(cache, reader->membership.visible, now);
    bora_unlock(&group->lock);
}

static void lock_both(struct bora_reader_group *group)
{
    bora_lock(&group->membership);
    bora_lock(&group->lock);
}

static void unlock_both(struct bora_reader_group *group)
{
    bora_unlock(&group->lock);
    bora_unlock(&group->membership);
}

void bora_reader_group_join(struct bora_data_reader *reader)
{
    struct bora_reader_group *group = reader->membership.group;
    if (!group || !reader->cache.uses_presentation)
        return;
    reader->cache.fill = fill;
    lock_both(group);
    bora_list_append(&group->readers, &reader->membership.link);
    unlock_both(group);
}

void bora_reader_group_leave(struct bora_data_reader *reader)
{
    if (!reader->cache.fill)
        return;
    lock_both(reader->membership.group);
    bora_unlink(&reader->membership.link);
    unlock_both(reader->membership.group);
}

int bora_reader_group_begin_access(struct bora_reader_group *group)
{
    int result = bora_lock_endpoint(&group->lock);
    if (result < 0)
        return result;
    if (!group->accesses++)
        refresh(group);
    bora_unlock(&group->lock);
    return 0;
}

int bora_reader_group_end_access(struct bora_reader_group *group)
{
    int result = bora_lock_endpoint(&group->lock);
    if (result < 0)
        return result;
    if (!group->accesses)
        result = -EINVAL;
    else if (!--group->accesses)
        announce_again(group);
    bora_unlock(&group->lock);
    return result;
}

/* The reader whose next selected entry is the oldest, or NULL. An entry that no round committed has
 * no order, and so follows the one before it. */
static struct bora_data_reader *next_in_order(struct bora_reader_group *group)
{
    struct bora_data_reader *next = NULL;
    EACH_READER(reader, group)
    {
        const struct bora_sample *entry = reader->membership.selected;
        if (entry && (!next || entry->order < next->membership.selected->order))
            next = reader;
    }
    return next;
}

void bora_reader_group_list(struct bora_reader_group *group, uint32_t states,
                            void (*found)(struct bora_data_reader *reader, void *argument),
                            void *argument)
{
    bora_lock(&group->membership);
    bora_reader_group_begin_access(group);
    EACH_READER(reader, group)
    {
        bora_lock(&reader->lock);
        struct bora_query query = {.states = states,
                                   .lists = true,
                                   .capacity = SIZE_MAX,
                                   .now = bora_data_reader_now(reader)};
        reader->membership.selected = bora_reader_cache_select(&reader->cache, &query);
        bora_selection_abandon(reader->membership.selected);
    }
    for (struct bora_data_reader *reader; (reader = next_in_order(group));) {
        reader->membership.selected = reader->membership.selected->next;
        found(reader, argument);
    }
    EACH_READER(reader, group)
    {
        bora_data_reader_unlock(reader);
    }
    bora_reader_group_end_access(group);
    bora_unlock(&group->membership);
}
