#include "engine/history/group_stream.h"

#include "engine/history/group_commit.h"
#include "engine/history/instance_state.h"

/* With this much staged, a stream holds its writer back as a full reader does. */
#define MOST_STAGED (4 * BORA_MAX_COHERENT_SAMPLES)

#define FIRST_RETRY_DELAY BORA_MILLISECOND
#define MOST_DOUBLINGS 7
#define MOST_BRIEF_DOUBLINGS 2

/* A writer that has not answered for this long is no longer waited for without end. */
#define LONGEST_SILENCE (10 * BORA_SECOND)

static void request_round(struct bora_group_stream *stream)
{
    bora_group_request_round(stream->publisher, stream->home);
}

static void on_retry(struct bora_timer *timer, struct bora_context *context)
{
    (void)context;
    request_round(BORA_CONTAINER(timer, struct bora_group_stream, retry));
}

void bora_group_stream_init(struct bora_group_stream *stream)
{
    stream->next_sequence = 1;
    stream->answers = stream->is_bora; /* though not before its publisher has written */
    stream->retry.fire = on_retry;
}

void bora_group_stream_open(struct bora_group_stream *stream)
{
    bora_list_append(&stream->publisher->streams[stream->home], &stream->link);
    /* Pairs with the acquire in begin_round(). */
    atomic_fetch_sub_explicit(&stream->publisher->unopened, 1, memory_order_release);
    request_round(stream);
}

static struct bora_staged *open_part(const struct bora_group_stream *stream)
{
    struct bora_staged *newest = stream->newest;
    return newest && newest->is_part && !newest->end ? newest : NULL;
}

static void close_item(struct bora_group_stream *stream, struct bora_staged *item, uint64_t end,
                       bora_time now)
{
    item->end = bora_max(end, item->first);
    item->staged_at = now;
    stream->writer->admission->staged -= item->counted;
    stream->writer->admission->undecided += item->counted;
}

/* Members of sets may have been lost, since the last change that came and up to `until`. */
static void note_loss(struct bora_group_stream *stream, uint64_t until)
{
    struct bora_staged *part = open_part(stream);
    if (part && until >= part->first)
        part->broken = true;
    uint64_t *bound = stream->newest ? &stream->newest->lost_until : &stream->spoiled_until;
    *bound = bora_max(*bound, until);
    stream->refused_until = bora_max(stream->refused_until, until);
    stream->last_member = bora_max(stream->last_member, until);
}

/* Numbers are made to rise, since entries are sorted by them and must stay in their writer's order.
 * Without Bora's own parameter, any change that was missed may have been in a set. */
static struct bora_group_info describe(const struct bora_group_stream *stream,
                                       const struct bora_sample *sample)
{
    struct bora_group_info info = {.previous_member = BORA_MEMBER_UNSTATED};
    if (sample->traits & BORA_IN_GROUP)
        info = bora_group_info_of(sample);
    info.sequence = bora_max(info.sequence, stream->last_change + 1);
    if (!stream->is_bora || info.previous_member >= info.sequence)
        info.previous_member = sample->sequence == stream->next_sequence ? 0 : info.sequence - 1;
    if (!stream->publisher->subscriber->coherent)
        info.set = 0;
    return info;
}

/* Acts on what a change says of those before it. Doing so again changes nothing. */
static void note_arrival(struct bora_group_stream *stream, const struct bora_group_info *info,
                         bora_time now)
{
    if (info->previous_member > stream->last_member)
        note_loss(stream, info->previous_member);
    struct bora_staged *part = open_part(stream);
    if (part && part->first != info->set) {
        /* The marker was lost. Only it would have shown a writer that joined during the set. */
        part->broken |= part->writer_set != info->writer_set;
        close_item(stream, part, (info->set ? info->set : info->sequence) - 1, now);
    }
    stream->progress = bora_max(stream->progress, info->sequence - 1);
    stream->asked_at = BORA_TIME_ZERO;
    stream->retries = 0;
    stream->blocked = false;
}

static struct bora_staged *add_item(struct bora_group_stream *stream,
                                    const struct bora_group_info *info)
{
    struct bora_staged *item = stream->spare;
    stream->spare = NULL;
    *item = (struct bora_staged){.first = info->set ? info->set : info->sequence,
                                 .is_part = info->set != 0};
    *(stream->newest ? &stream->newest->next : &stream->oldest) = item;
    stream->size++;
    return stream->newest = item;
}

/* Moves what admission has just added to the writer's `set`. */
static void stage(struct bora_group_stream *stream, const struct bora_group_info *info,
                  bool is_marker, bora_time now)
{
    struct bora_coherent_set *added = &stream->writer->set;
    struct bora_staged *item = open_part(stream) ? stream->newest : add_item(stream, info);
    for (struct bora_sample *entry = added->oldest; added->count; added->count--) {
        entry->arrival = info->sequence;
        entry->staged_by = stream->writer;
        *(item->count++ ? &item->newest->next : &item->oldest) = entry;
        item->newest = entry;
        item->counted += (entry->traits & BORA_ENTRY_COUNTED) != 0;
        stream->size++;
        entry = entry->next;
    }
    item->writer_set = info->writer_set;
    item->has_marker = is_marker;
    if (is_marker || !item->is_part)
        close_item(stream, item, info->sequence, now);
}

static enum bora_delivery refuse_member(struct bora_group_stream *stream,
                                        struct bora_context *context)
{
    bora_reader_count(stream->writer->admission->reader, context, BORA_COUNT_INCOMPLETE_SET, 1);
    return BORA_REJECTED;
}

/* If only unfinished sets fill the reader, nothing will ever make room. If finished ones do, they
 * may be waiting for this very stream. */
static enum bora_delivery on_full(struct bora_group_stream *stream, struct bora_context *context)
{
    const struct bora_admission *admission = stream->writer->admission;
    uint64_t held = admission->history.held[0] + admission->history.held[1];
    const struct bora_staged *part = open_part(stream);
    if (part && part->count && held == admission->staged)
        return refuse_member(stream, context);
    stream->blocked = held && held == admission->staged + admission->undecided;
    return BORA_FULL;
}

enum bora_delivery bora_group_stream_admit(
    struct bora_group_stream *stream, struct bora_sample *sample,
    enum bora_delivery (*admit)(struct bora_matched_writer *writer, struct bora_sample *sample,
                                struct bora_context *context),
    struct bora_context *context)
{
    struct bora_matched_writer *writer = stream->writer;
    if (!stream->spare && !(stream->spare = bora_heap_allocate(writer->admission->history.heap,
                                                               sizeof *stream->spare)))
        return BORA_SHORT;
    if (writer->set.first)
        bora_coherent_set_abandon(writer, context);
    struct bora_group_info info = describe(stream, sample);
    uint64_t sequence = sample->sequence;
    bool is_marker = sample->traits & BORA_ENDS_SET;
    note_arrival(stream, &info, context->now);
    request_round(stream);

    const struct bora_staged *part = open_part(stream);
    bool refused = info.set && info.set <= stream->refused_until;
    enum bora_delivery delivery = BORA_IGNORED;
    if (!is_marker && (refused || (part && part->count >= 2 * BORA_MAX_COHERENT_SAMPLES))) {
        delivery = refuse_member(stream, context);
    } else if (stream->size >= MOST_STAGED) {
        return BORA_FULL;
    } else if (!is_marker) {
        writer->set.first = info.sequence; /* so that admission adds its entries there */
        delivery = admit(writer, sample, context);
        writer->set.first = 0;
        if (delivery == BORA_FULL)
            delivery = on_full(stream, context);
        if (delivery >= BORA_FULL)
            return delivery;
    }

    if (info.set && delivery == BORA_REJECTED)
        note_loss(stream, info.sequence);
    else if (!refused)
        stage(stream, &info, is_marker, context->now);
    if (info.set && !is_marker)
        stream->last_member = info.sequence;
    stream->last_change = info.sequence;
    stream->progress = bora_max(stream->progress, info.sequence);
    stream->next_sequence = sequence + 1;
    return delivery;
}

void bora_group_stream_hear(struct bora_stream *from, const struct bora_heartbeat *heartbeat,
                            bool caught_up, struct bora_context *context)
{
    struct bora_group_stream *stream = from->writer->group;
    const struct bora_heartbeat_group_info *group = &heartbeat->group;
    stream->answers = true;
    stream->asked_at = BORA_TIME_ZERO;
    if (!caught_up)
        return;
    bool missed = stream->next_sequence <= heartbeat->last;
    if (missed) {
        note_loss(stream, heartbeat->first <= heartbeat->last ? group->last : group->current);
        stream->next_sequence = heartbeat->last + 1;
    }
    if (group->current <= stream->progress && !missed)
        return;
    stream->progress = bora_max(stream->progress, group->current);
    stream->retries = 0;
    bora_timer_cancel(&context->timers, &stream->retry);
    request_round(stream);
}

enum bora_group_wait bora_group_stream_wait(const struct bora_group_stream *stream)
{
    const struct bora_matched_writer *writer = stream->writer;
    if (writer->liveliness.lapsed || !(writer->admission->reliable || stream->local))
        return BORA_WAIT_BRIEFLY;
    return stream->answers && !stream->blocked ? BORA_WAIT_FOR_EVER : BORA_WAIT_LONG;
}

void bora_group_stream_retry(struct bora_group_stream *stream, bool ask,
                             struct bora_context *context)
{
    if (bora_timer_armed(&stream->retry))
        return;
    unsigned most =
        bora_group_stream_wait(stream) == BORA_WAIT_BRIEFLY ? MOST_BRIEF_DOUBLINGS : MOST_DOUBLINGS;
    bora_timer_set(&context->timers, &stream->retry,
                   bora_after(context->now, FIRST_RETRY_DELAY << bora_min(stream->retries, most)));
    stream->retries += stream->retries < MOST_DOUBLINGS;
    if (!ask || stream->writer->closed)
        return;
    if (!bora_is_set(stream->asked_at))
        stream->asked_at = context->now;
    else if (bora_elapsed(stream->asked_at, context->now) > LONGEST_SILENCE)
        stream->answers = false;
    stream->ask(stream, context);
}

struct bora_sample **bora_group_stream_take(struct bora_group_stream *stream,
                                            struct bora_sample **end)
{
    struct bora_admission *admission = stream->writer->admission;
    struct bora_staged *item = stream->oldest;
    if (!(stream->oldest = item->next))
        stream->newest = NULL;
    *(item->end ? &admission->undecided : &admission->staged) -= item->counted;
    stream->size -= 1 + item->count;
    stream->spoiled_until = bora_max(stream->spoiled_until, item->lost_until);
    if (item->count) {
        *end = item->oldest;
        end = &item->newest->next;
    }
    *end = NULL;
    bora_heap_free(admission->history.heap, item, sizeof *item);
    return end;
}

void bora_group_stream_drop(struct bora_group_stream *stream, struct bora_context *context)
{
    struct bora_admission *admission = stream->writer->admission;
    uint32_t count = stream->oldest->count;
    if (stream->oldest->is_part)
        bora_reader_count(admission->reader, context, BORA_COUNT_INCOMPLETE_SET, count);
    if (count)
        bora_stream_note_lost(stream->stream, admission->reader, count, context);
    struct bora_sample *entry;
    bora_group_stream_take(stream, &entry);
    for (struct bora_sample *next; entry; entry = next) {
        next = entry->next;
        bora_reader_history_drop(&admission->history, entry);
    }
}

bool bora_group_stream_interrupt(struct bora_group_stream *stream)
{
    if (stream->ended || !(stream->oldest || stream->writer->closed))
        return false;
    if (open_part(stream))
        note_loss(stream, stream->last_change);
    request_round(stream);
    return true;
}

void bora_group_stream_end(struct bora_group_stream *stream, struct bora_context *context)
{
    while (stream->oldest)
        bora_group_stream_drop(stream, context);
    if (stream->spare)
        bora_heap_free(stream->writer->admission->history.heap, stream->spare,
                       sizeof *stream->spare);
    bora_timer_cancel(&context->timers, &stream->retry);
    bora_unlink(&stream->link);
    stream->ended = true;
    bora_publisher_proxy_release(stream->publisher);
    bora_matched_writer_unregister_all(stream->writer, context);
}
