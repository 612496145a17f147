#include "engine/protocol/writer_history.h"

#include "engine/protocol/writer_keep_last.h"
#include "engine/wire/timestamp.h"

#define SETTLES_PER_CALL 1024
#define STEPS_WORTH_A_CURSOR 128

void bora_writer_history_init(struct bora_writer_history *history, uint32_t depth, bool durable,
                              uint64_t seed)
{
    *history =
        (struct bora_writer_history){.depth = depth, .durable = durable, .instances.seed = seed};
    bora_list_init(&history->cursors);
}

void bora_history_cursor_clear(struct bora_history_cursor *cursor)
{
    bora_unlink(&cursor->link);
    cursor->change = NULL;
}

static void release(struct bora_writer_history *history, struct bora_change *change)
{
    BORA_LIST_EACH(struct bora_history_cursor, cursor, &history->cursors, link) {
        if (cursor->change == change && !(cursor->change = change->next))
            bora_history_cursor_clear(cursor);
    }
    if (history->unsettled == change)
        history->unsettled = change->next;
    *(change->previous ? &change->previous->next : &history->oldest) = change->next;
    *(change->next ? &change->next->previous : &history->newest) = change->previous;

    if (!history->released)
        history->last_released = change;
    change->next = history->released;
    history->released = change;
    history->released_count++;
}

static struct bora_change *release_oldest_of(struct bora_writer_history *history,
                                             struct bora_trie_node **slot)
{
    struct bora_change *oldest = bora_keep_last_evict(slot);
    release(history, oldest);
    return oldest;
}

static void add_to_instance(struct bora_writer_history *history, struct bora_change *change)
{
    struct bora_trie_node **slot = bora_trie_slot(&history->instances, change->instance.key);
    bora_keep_last_add(slot, change);
    if (change->instance_count > history->depth)
        release_oldest_of(history, slot);
}

BORA_NOINLINE static void keep_own_depths(struct bora_writer_history *history,
                                          struct bora_change *first)
{
    for (struct bora_change *change = first; change; change = change->next) {
        struct bora_trie_node **slot = bora_trie_slot(&history->instances, change->instance.key);
        bora_keep_last_add(slot, change);
        while (change->instance_count > bora_min(bora_max(change->depth, 1), history->depth))
            release_oldest_of(history, slot);
    }
}

void bora_writer_history_keep_last(struct bora_writer_history *history, struct bora_change *first,
                                   uint64_t acknowledged)
{
    if (!history->depth || (!history->durable && history->newest->sequence <= acknowledged))
        return;
    if (bora_unlikely(history->depth_in_changes)) {
        keep_own_depths(history, first);
        return;
    }
    for (struct bora_change *change = first; change; change = change->next)
        add_to_instance(history, change);
}

/* Releases a change, and all that is older in its instance. */
static void forget(struct bora_writer_history *history, struct bora_change *change)
{
    if (!change->instance_next) {
        release(history, change);
        return;
    }
    struct bora_trie_node **slot = bora_trie_slot(&history->instances, change->instance.key);
    while (release_oldest_of(history, slot) != change) {
    }
}

/* Of a settled change's instance, keeps what late joiners get and what readers still need. */
static void trim(struct bora_writer_history *history, const struct bora_change *change)
{
    uint64_t settled = change->sequence;
    struct bora_trie_node **slot = bora_trie_slot(&history->instances, change->instance.key);
    while (bora_keep_last_count(slot) > history->durable_depth &&
           bora_keep_last_newest(slot)->instance_next->sequence <= settled)
        release_oldest_of(history, slot);
}

void bora_writer_history_expire(struct bora_writer_history *history, bora_wall_time timestamp,
                                uint64_t sent)
{
    for (unsigned count = 0; count < SETTLES_PER_CALL; count++) {
        struct bora_change *change = history->oldest;
        if (!change || change->sequence > sent || bora_same(change->timestamp, BORA_NO_TIMESTAMP) ||
            bora_before(timestamp, change->timestamp))
            return;
        if (change == history->unsettled) {
            if (change->traits & (BORA_NOT_ALIVE | BORA_ENDS_SET))
                return;
            history->settled_weight += bora_change_weight(change->size);
        }
        forget(history, change);
    }
}

bool bora_writer_history_settle(struct bora_writer_history *history, uint64_t acknowledged)
{
    for (unsigned count = 0; count < SETTLES_PER_CALL; count++) {
        struct bora_change *change = history->unsettled;
        if (!change || change->sequence > acknowledged)
            return true;
        history->unsettled = change->next;
        history->settled_weight += bora_change_weight(change->size);
        /* A late joiner has no use for an instance that is gone. */
        if (!history->durable || (history->depth && (change->traits & BORA_UNREGISTERED)))
            forget(history, change);
        else if (history->durable_depth)
            trim(history, change);
    }
    return false;
}

static uint64_t distance(const struct bora_change *change, uint64_t sequence)
{
    return change->sequence > sequence ? change->sequence - sequence : sequence - change->sequence;
}

struct bora_change *bora_writer_history_seek(struct bora_writer_history *history,
                                             struct bora_history_cursor *cursor, uint64_t sequence)
{
    if (!history->newest || history->newest->sequence < sequence)
        return NULL;
    struct bora_change *change = history->newest;
    if (sequence <= history->oldest->sequence ||
        distance(history->oldest, sequence) < distance(change, sequence))
        change = history->oldest;
    if (cursor->change && distance(cursor->change, sequence) < distance(change, sequence))
        change = cursor->change;

    unsigned steps = 0;
    for (; change->sequence < sequence; steps++)
        change = change->next;
    for (; change->previous && change->previous->sequence >= sequence; steps++)
        change = change->previous;

    if (steps >= STEPS_WORTH_A_CURSOR && !cursor->change)
        bora_list_append(&history->cursors, &cursor->link);
    if (bora_linked(&cursor->link))
        cursor->change = change;
    return change;
}
