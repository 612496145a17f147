#include "engine/history/group_commit.h"

#include "engine/history/admission.h"
#include "engine/history/reader_cache.h"

#define ROUNDS_PER_TASK 16

/* How long a change waits for a stream that may have an earlier one. A set waits the longer time
 * for any stream, since giving up loses it, and so does anything for its writers' discovery. */
static const bora_duration timeouts[] = {
    [BORA_WAIT_BRIEFLY] = 20 * BORA_MILLISECOND,
    [BORA_WAIT_LONG] = 2 * BORA_SECOND,
};

enum {
    SURVEY,
    JUDGE,
    APPLY,
    DONE,
};

#define EACH_STREAM(name, streams) BORA_LIST_EACH(struct bora_group_stream, name, streams, link)

/* The newest version of the publisher's writers that has this digest, or 0. */
static uint32_t version_of(const struct bora_group_round *round, uint32_t digest)
{
    uint64_t newest = 0;
    for (size_t i = 0; i < BORA_KNOWN_WRITER_SETS; i++) {
        uint64_t known =
            atomic_load_explicit(&round->publisher->writer_sets[i], memory_order_relaxed);
        if ((uint32_t)known == digest && known >> 32 <= round->version)
            newest = bora_max(newest, known >> 32);
    }
    return (uint32_t)newest;
}

static bool is_overdue(bora_time since, enum bora_group_wait wait, bora_time now)
{
    return bora_before(since, now) && bora_elapsed(since, now) >= timeouts[wait];
}

static void survey_oldest(struct bora_group_round *round, const struct bora_staged *item)
{
    /* Without ordered access, what is in no set waits for nothing. */
    uint64_t first = item->is_part || round->publisher->subscriber->ordered ? item->first : 0;
    if (first < round->first || (first == round->first && !item->is_part)) {
        round->first = first;
        round->is_set = item->is_part;
        round->end = 0;
        round->has_marker = false;
    }
    if (!item->end)
        return;
    round->ended_at = bora_earlier(round->ended_at, item->staged_at);
    if (first == round->first && round->is_set && !round->has_marker &&
        (item->has_marker || !round->end || item->end < round->end)) {
        round->end = item->end;
        round->has_marker = item->has_marker;
        round->writer_set = item->writer_set;
    }
}

static void survey_changes(struct bora_group_round *round, const struct bora_group_stream *stream,
                           bora_time now)
{
    const struct bora_staged *item = stream->oldest, *previous = NULL;
    for (int i = 0; item && !item->is_part && i < BORA_ROUND_SPAN; i++) {
        for (enum bora_group_wait wait = 0; wait < BORA_WAIT_FOR_EVER; wait++)
            if (is_overdue(item->staged_at, wait, now))
                round->overdue[wait] = bora_max(round->overdue[wait], item->first);
        if (!(previous && previous->writer_set == item->writer_set) &&
            !version_of(round, item->writer_set))
            round->doubt = bora_min(round->doubt, item->first - 1);
        previous = item;
        item = item->next;
    }
    if (item)
        round->limit = bora_min(round->limit, item->first - 1);
}

static void survey(struct bora_group_round *round, struct bora_link *streams,
                   struct bora_context *context)
{
    EACH_STREAM(stream, streams)
    {
        stream->surveyed_in = round->publisher->subscriber->rounds;
        stream->closed_by_then = stream->writer->closed;
        round->has_closed |= stream->writer->closed;
        round->highest = bora_max(round->highest, stream->progress);
        uint64_t *least = &round->progress[bora_group_stream_wait(stream)];
        if (!stream->writer->closed)
            *least = bora_min(*least, stream->progress);
        if (stream->oldest)
            survey_oldest(round, stream->oldest);
        survey_changes(round, stream, context->now);
    }
}

/* Up to where no stream that is still waited for can have a change that has not come. */
static uint64_t settled_until(const struct bora_group_round *round)
{
    uint64_t until = bora_max(round->doubt, round->overdue[BORA_WAIT_LONG]);
    for (enum bora_group_wait wait = 0; wait < BORA_GROUP_WAITS; wait++)
        until = bora_min(until, bora_max(round->progress[wait], round->overdue[wait]));
    return bora_min(bora_max(until, round->publisher->committed),
                    bora_max(round->limit, round->first));
}

static struct bora_staged *part_of(const struct bora_group_stream *stream, uint64_t set)
{
    struct bora_staged *item = stream->oldest;
    return item && item->is_part && item->first == set ? item : NULL;
}

static void judge_set(struct bora_group_round *round, const struct bora_group_stream *stream)
{
    const struct bora_staged *part = part_of(stream, round->first);
    if (!part && stream->oldest && stream->oldest->first <= round->first) {
        round->overtaken = true;
        return;
    }
    bool closed = stream->writer->closed;
    if (!part && closed && stream->left_in && round->set_version >= stream->left_in)
        return;
    bool is_past = round->end && stream->progress >= round->end;
    bool is_shown = part ? part->end != 0 : is_past;
    if (round->first <= stream->spoiled_until || (part && part->broken) ||
        (!is_shown && (is_past || (closed && round->set_version))))
        round->spoiled = true;
    else if (!is_shown)
        round->lagging[closed ? BORA_WAIT_LONG : bora_group_stream_wait(stream)] = true;
}

/* A change whose predecessor is here need not wait to hear from the other streams. */
static void note_staged(struct bora_group_round *round, const struct bora_group_stream *stream)
{
    const struct bora_staged *item = stream->oldest;
    for (int i = 0; item && !item->is_part && i < BORA_ROUND_SPAN; i++, item = item->next) {
        uint64_t bit = item->first - round->until - 1;
        if (item->first > round->until && bit < BORA_ROUND_SPAN)
            round->staged[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

static void judge(struct bora_group_round *round, struct bora_link *streams)
{
    EACH_STREAM(stream, streams)
    {
        if (stream->surveyed_in != round->publisher->subscriber->rounds)
            round->overtaken = true;
        else if (round->is_set)
            judge_set(round, stream);
        else
            note_staged(round, stream);
    }
}

static void decide_on_set(struct bora_group_round *round, bora_time now)
{
    const struct bora_publisher_proxy *publisher = round->publisher;
    bool is_known = round->set_version != 0;
    bool is_lost = round->spoiled || round->first <= publisher->spoiled_until ||
                   (is_known && round->set_version < publisher->oldest_version);
    if (!is_lost && round->lagging[BORA_WAIT_FOR_EVER])
        return;
    if (!is_lost && is_known && !round->lagging[BORA_WAIT_BRIEFLY] &&
        !round->lagging[BORA_WAIT_LONG])
        round->result = BORA_ROUND_COMMITS;
    else if (is_lost || is_overdue(round->ended_at, BORA_WAIT_LONG, now))
        round->result = BORA_ROUND_DROPS;
}

static void decide_on_changes(struct bora_group_round *round)
{
    for (unsigned bit = 0; bit < BORA_ROUND_SPAN && round->staged[bit / 64] >> bit % 64 & 1; bit++)
        round->until++;
    if (round->until >= round->first)
        round->result = BORA_ROUND_COMMITS;
}

static struct bora_sample **take_changes(struct bora_group_round *round,
                                         struct bora_group_stream *stream, struct bora_sample **end,
                                         struct bora_context *context)
{
    const struct bora_publisher_proxy *publisher = round->publisher;
    const struct bora_matched_writer *writer = stream->writer;
    /* Best effort loses a value that comes too late for its place, unless it may be history. */
    bool drops_late = publisher->subscriber->ordered && !writer->admission->reliable &&
                      !stream->local && !writer->clock.hides_history;
    for (int i = 0; i < 2 * BORA_ROUND_SPAN; i++) {
        const struct bora_staged *item = stream->oldest;
        if (!item || item->is_part || item->first > round->until)
            break;
        round->committed = bora_max(round->committed, item->first);
        if (drops_late && item->first < publisher->committed && item->count == item->counted)
            bora_group_stream_drop(stream, context);
        else
            end = bora_group_stream_take(stream, end);
    }
    return end;
}

static void drop_part(struct bora_group_stream *stream, uint64_t set, struct bora_context *context)
{
    if (part_of(stream, set))
        bora_group_stream_drop(stream, context);
    stream->spoiled_until = bora_max(stream->spoiled_until, set);
    stream->refused_until = bora_max(stream->refused_until, set);
}

/* A set's markers are on their way together, so a lagging writer is not asked at once. */
static void keep_waiting(const struct bora_group_round *round, struct bora_group_stream *stream,
                         struct bora_context *context)
{
    if (round->first == UINT64_MAX || bora_same(round->ended_at, BORA_NEVER))
        return;
    bool lags = round->is_set ? !round->end || stream->progress < round->end
                              : stream->progress + 1 < round->first;
    if (lags || stream->oldest)
        bora_group_stream_retry(stream, lags && (!round->is_set || stream->retries), context);
}

/* How far into a round's order numbers a change lies. */
static uint64_t offset_of(const struct bora_group_round *round, uint64_t sequence)
{
    return bora_min(sequence - bora_min(sequence, round->first), UINT32_MAX);
}

static void enter(const struct bora_group_round *round, struct bora_sample *entries,
                  struct bora_context *context)
{
    for (struct bora_sample *entry = bora_sort_by_arrival(entries), *next; entry; entry = next) {
        next = entry->next;
        entry->order = round->publisher->subscriber->order + offset_of(round, entry->arrival);
        bora_admit_staged(entry->staged_by, entry, round->is_set, context);
    }
}

/* Once its stream has gone, nothing else would show that a set lacks this writer's part. */
static void end_stream(struct bora_group_round *round, struct bora_group_stream *stream,
                       struct bora_context *context)
{
    struct bora_publisher_proxy *publisher = round->publisher;
    if (stream->left_in)
        publisher->oldest_version = (uint32_t)bora_max(publisher->oldest_version, stream->left_in);
    else
        publisher->spoiled_until = bora_max(publisher->spoiled_until, round->highest);
    round->progressed = true;
    bora_group_stream_end(stream, context);
}

static void apply(struct bora_group_round *round, struct bora_link *streams,
                  struct bora_context *context)
{
    uint64_t number = round->publisher->subscriber->rounds;
    struct bora_sample *entries = NULL, **end = &entries;
    EACH_STREAM(stream, streams)
    {
        if (stream->surveyed_in != number)
            continue;
        if (round->result == BORA_ROUND_WAITS)
            keep_waiting(round, stream, context);
        else if (round->result == BORA_ROUND_DROPS)
            drop_part(stream, round->first, context);
        else if (!round->is_set)
            end = take_changes(round, stream, end, context);
        else if (part_of(stream, round->first))
            end = bora_group_stream_take(stream, end);
    }
    enter(round, entries, context);
    EACH_STREAM(stream, streams)
    {
        struct bora_matched_writer *writer = stream->writer;
        if (round->result != BORA_ROUND_WAITS)
            bora_stateful_reader_resume(writer->admission->reader, context);
        if (!stream->oldest && stream->closed_by_then)
            end_stream(round, stream, context);
        else if (!stream->oldest && writer->liveliness.lapsed && !writer->closed)
            bora_matched_writer_unregister_all(writer, context);
    }
}

static void end_survey(struct bora_group_round *round)
{
    if (round->first == UINT64_MAX) {
        round->pass = round->has_closed ? APPLY : DONE;
        return;
    }
    round->pass = JUDGE;
    if (round->is_set)
        round->set_version = round->end ? version_of(round, round->writer_set) : 0;
    else
        round->until = round->publisher->subscriber->ordered ? settled_until(round) : UINT64_MAX;
}

static void end_judging(struct bora_group_round *round, bora_time now)
{
    if (round->overtaken) {
        round->pass = DONE;
        round->progressed = true;
        return;
    }
    round->pass = APPLY;
    if (round->is_set)
        decide_on_set(round, now);
    else
        decide_on_changes(round);
    if (round->result == BORA_ROUND_COMMITS)
        atomic_fetch_add(&round->publisher->subscriber->commits, 1);
}

static void end_applying(struct bora_group_round *round)
{
    struct bora_publisher_proxy *publisher = round->publisher;
    round->pass = DONE;
    if (round->result == BORA_ROUND_WAITS)
        return;
    round->progressed = true;
    if (round->is_set)
        round->committed = round->has_marker ? round->end : round->first;
    publisher->committed = bora_max(publisher->committed, round->committed);
    if (round->result != BORA_ROUND_COMMITS)
        return;
    publisher->subscriber->order += offset_of(round, bora_max(round->end, round->committed)) + 1;
    atomic_fetch_add(&publisher->subscriber->commits, 1);
}

static void begin_round(struct bora_group_subscriber *subscriber)
{
    if (!subscriber->taken) /* pairs with the push in bora_group_request_round() */
        subscriber->taken =
            atomic_exchange_explicit(&subscriber->requested, NULL, memory_order_acquire);
    struct bora_publisher_proxy *publisher = subscriber->taken;
    subscriber->taken = publisher->next;
    /* Pairs with the exchange in bora_group_request_round(). */
    atomic_exchange_explicit(&publisher->is_requested, false, memory_order_acq_rel);
    uint32_t version = atomic_load_explicit(&publisher->version, memory_order_acquire);
    /* A stream asks for a round as it opens. */
    bool is_ready = !atomic_load_explicit(&publisher->unopened, memory_order_acquire);
    uint32_t homes = atomic_load_explicit(&publisher->homes, memory_order_relaxed);
    subscriber->rounds++;
    subscriber->round = (struct bora_group_round){.publisher = publisher,
                                                  .pass = is_ready ? SURVEY : DONE,
                                                  .homes = homes,
                                                  .to_visit = homes,
                                                  .version = version,
                                                  .first = UINT64_MAX,
                                                  .ended_at = BORA_NEVER,
                                                  .progress = {UINT64_MAX, UINT64_MAX, UINT64_MAX},
                                                  .limit = UINT64_MAX,
                                                  .doubt = UINT64_MAX};
}

static void visit(struct bora_group_round *round, unsigned home, struct bora_context *context)
{
    struct bora_link *streams = &round->publisher->streams[home];
    if (round->pass == SURVEY)
        survey(round, streams, context);
    else if (round->pass == JUDGE)
        judge(round, streams);
    else
        apply(round, streams, context);
    if (round->to_visit &= ~(1u << home))
        return;
    round->to_visit = round->homes;
    if (round->pass == SURVEY)
        end_survey(round);
    else if (round->pass == JUDGE)
        end_judging(round, context->now);
    else
        end_applying(round);
}

/* The task's orders name the worker that it is posted to. */
static void move_to(struct bora_group_subscriber *subscriber, unsigned home)
{
    bora_mailbox_post(subscriber->homes[home], &subscriber->task, 1u << home);
}

static void run_rounds(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    struct bora_group_subscriber *subscriber =
        BORA_CONTAINER(task, struct bora_group_subscriber, task);
    struct bora_group_round *round = &subscriber->round;
    unsigned home = (unsigned)__builtin_ctz(orders);
    for (int i = 0; i < ROUNDS_PER_TASK; i++) {
        if (!round->publisher)
            begin_round(subscriber);
        while (round->pass != DONE && (round->to_visit & orders))
            visit(round, home, context);
        if (round->pass != DONE) {
            move_to(subscriber, (unsigned)__builtin_ctz(round->to_visit));
            return;
        }
        struct bora_publisher_proxy *publisher = round->publisher;
        round->publisher = NULL;
        if (round->progressed)
            bora_group_request_round(publisher, home);
        bool more = atomic_fetch_sub_explicit(&subscriber->requests, 1, memory_order_acq_rel) > 1;
        bora_publisher_proxy_release(publisher);
        if (!more)
            return;
    }
    move_to(subscriber, home);
}

void bora_group_subscriber_init(struct bora_group_subscriber *subscriber)
{
    subscriber->task.run = run_rounds;
    subscriber->order = 1;
}

void bora_group_request_round(struct bora_publisher_proxy *publisher, unsigned home)
{
    struct bora_group_subscriber *subscriber = publisher->subscriber;
    if (atomic_exchange_explicit(&publisher->is_requested, true, memory_order_acq_rel))
        return;
    bora_publisher_proxy_retain(publisher);
    publisher->next = atomic_load_explicit(&subscriber->requested, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&subscriber->requested, &publisher->next,
                                                  publisher, memory_order_release,
                                                  memory_order_relaxed)) {
    }
    if (!atomic_fetch_add_explicit(&subscriber->requests, 1, memory_order_acq_rel))
        move_to(subscriber, home);
}
