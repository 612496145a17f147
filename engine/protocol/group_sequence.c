#include "engine/protocol/stateful_writer.h"

uint64_t bora_group_progress(struct bora_stateful_writer *writer)
{
    struct bora_group_member *member = &writer->group;
    uint64_t last = atomic_load(&member->shared->last);
    return atomic_load(&member->numbering) || member->has_waiting(writer) ? member->newest : last;
}

/* The first change that the history has from `sequence` on, or NULL. */
static const struct bora_change *find(struct bora_stateful_writer *writer, uint64_t sequence)
{
    struct bora_history_cursor cursor = {0};
    const struct bora_change *change =
        bora_writer_history_seek(&writer->history, &cursor, sequence);
    bora_history_cursor_clear(&cursor);
    return change;
}

static uint64_t number_of(const struct bora_change *change)
{
    return bora_change_group_info(change).sequence;
}

/* A reader takes `current` for a promise that it has been told of every change up to there. So it
 * stops short of any that lie beyond the heartbeat's range, even if they have gone unsent. */
static uint64_t current_after(struct bora_stateful_writer *writer, uint64_t sequence,
                              const struct bora_change *last, const struct bora_change *beyond)
{
    if (sequence >= writer->last)
        return bora_group_progress(writer);
    if (beyond && beyond->sequence == sequence + 1)
        return number_of(beyond) - 1;
    return last ? number_of(last) : 0;
}

BORA_NOINLINE void bora_group_describe_heartbeat(struct bora_stateful_writer *writer,
                                                 struct bora_heartbeat *heartbeat)
{
    const struct bora_change *first = find(writer, heartbeat->first);
    const struct bora_change *beyond = find(writer, heartbeat->last + 1);
    const struct bora_change *last = beyond ? beyond->previous : writer->history.newest;
    uint64_t current = current_after(writer, heartbeat->last, last, beyond);
    bool empty = !first || first == beyond;
    heartbeat->group = (struct bora_heartbeat_group_info){
        .current = current,
        .first = empty ? current : number_of(first),
        .last = empty ? current - 1 : number_of(last),
        .writer_set =
            atomic_load_explicit(&writer->group.shared->writer_set, memory_order_relaxed)};
    /* If the range's last change has gone, all that is known is a bound on its number. */
    if (heartbeat->first <= heartbeat->last && !(last && last->sequence == heartbeat->last))
        heartbeat->group.last = current;
}

/* The numbers of changes that have gone are not kept, so the range is all that lies between the
 * changes on either side. */
BORA_NOINLINE void bora_group_describe_gap(struct bora_stateful_writer *writer,
                                           struct bora_gap *gap)
{
    const struct bora_change *first = find(writer, gap->first);
    const struct bora_change *before = first ? first->previous : writer->history.newest;
    const struct bora_change *after = find(writer, gap->set.base);
    gap->group =
        (struct bora_gap_group_info){.start = before ? number_of(before) + 1 : 1,
                                     .end = after ? number_of(after) - 1 : writer->group.newest};
}
