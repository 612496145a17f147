#include "engine/history/admission.h"
#include "engine/history/group_stream.h"

/* Past these, the oldest is forgotten. */
#define MAX_RECORDS (1u << 20)
#define MAX_DISPOSED_RECORDS 4096
#define MAX_ORIGINS 64 /* of one instance */

#define FREES_PER_CLOSE 256

#define DISCOVERY_TIME (250 * BORA_MILLISECOND)
#define SERVICE_PATIENCE BORA_SECOND /* for the next sample of its history */
#define HOLD_PERIOD BORA_MILLISECOND

/* Samples that are this far out of a service's order were not just written side by side. */
#define CLOCK_STEP BORA_SECOND

/* The newest sample that an instance has had from one writer. */
struct origin {
    struct origin *next;
    struct bora_key writer;
    uint64_t sequence;
    bora_wall_time time; /* the latest of any */
};

struct record {
    struct bora_trie_node node;
    struct bora_link link;
    struct origin *origins; /* that of the instance's newest sample comes first */
    /* The service that has last sent that sample, so that whatever it sends next is newer. */
    struct bora_key in_step;
    /* The rest is of that sample too. */
    bora_wall_time time;
    bora_time received_at;
    bool stored; /* it came from a service */
    bool live;   /* it came from its writer, and was written since the match */
    bool disposed;
};

static void resume(struct bora_timer *timer, struct bora_context *context)
{
    bora_stateful_reader_resume(
        BORA_CONTAINER(timer, struct bora_admission, durable.hold_timer)->reader, context);
}

void bora_durable_order_init(struct bora_durable_order *order, bool keeps_several, bora_time now,
                             uint64_t seed)
{
    order->records.seed = seed;
    bora_list_init(&order->by_age[0]);
    bora_list_init(&order->by_age[1]);
    bora_list_init(&order->services);
    order->holds_until = keeps_several ? bora_after(now, DISCOVERY_TIME) : BORA_TIME_ZERO;
    order->hold_timer.fire = resume;
}

static void free_origins(struct bora_heap *heap, struct origin **first)
{
    for (struct origin *origin; (origin = *first);) {
        *first = origin->next;
        bora_heap_free(heap, origin, sizeof *origin);
    }
}

static void forget_oldest(struct bora_admission *admission, bool disposed)
{
    struct bora_durable_order *order = &admission->durable;
    struct record *record = BORA_CONTAINER(order->by_age[disposed].next, struct record, link);
    bora_trie_remove(bora_trie_slot(&order->records, record->node.key));
    bora_unlink(&record->link);
    order->counts[disposed]--;
    free_origins(admission->history.heap, &record->origins);
    bora_heap_free(admission->history.heap, record, sizeof *record);
}

bool bora_durable_order_close(struct bora_admission *admission, struct bora_context *context)
{
    const uint32_t *counts = admission->durable.counts;
    bora_timer_cancel(&context->timers, &admission->durable.hold_timer);
    for (int i = 0; i < FREES_PER_CLOSE && counts[0] + counts[1]; i++)
        forget_oldest(admission, !counts[0]);
    return counts[0] + counts[1] == 0;
}

/* Whether a running writer's sample must wait for the services' history. */
static bool must_hold(struct bora_durable_order *order, struct bora_context *context)
{
    bool waits = bora_list_empty(&order->services);
    BORA_LIST_EACH(struct bora_matched_writer, service, &order->services, durable_link) {
        waits |= service->stream->behind;
    }
    bora_duration patience = bora_list_empty(&order->services) ? 0 : SERVICE_PATIENCE;
    if (waits && bora_before(context->now, bora_after(order->holds_until, patience))) {
        bora_timer_reduce(&context->timers, &order->hold_timer,
                          bora_after(context->now, HOLD_PERIOD));
        return true;
    }
    order->holds_until = BORA_TIME_ZERO;
    return false;
}

/* What the decision about a sample goes by. */
struct arrival {
    struct bora_matched_writer *sender;
    struct bora_key instance;
    struct origin origin;
    bora_time now;
    bool behind; /* the sender had it before the match */
    bool disposes;
};

enum verdict {
    NEW,
    REPEATED,
    OUTDATED,
};

/* The link to the writer's origin, or else the last link. */
static struct origin **find_origin(struct record *record, struct bora_key writer)
{
    struct origin **link = &record->origins;
    for (int i = 1; i < MAX_ORIGINS && *link && !bora_key_equal((*link)->writer, writer); i++)
        link = &(*link)->next;
    return link;
}

/* A service's history is older than a live sample, unless the reader was cut off after that. */
static bool may_follow(const struct record *record, const struct arrival *arrival)
{
    if (!record->live || !arrival->behind)
        return true;
    struct bora_admission *admission = arrival->sender->admission;
    bora_duration age = bora_elapsed(arrival->origin.time, admission->wall_time(admission));
    return age >= 0 && age < bora_elapsed(record->received_at, arrival->now);
}

/* Wall clocks step, so a timestamp decides only where no sender's own order can. */
static enum verdict judge(struct record *record, const struct arrival *arrival)
{
    const struct origin *new = &arrival->origin, *known = *find_origin(record, new->writer);
    bool from_service = arrival->sender->of_service;
    bool in_step = from_service && bora_key_equal(record->in_step, arrival->sender->guid);
    /* Some stacks restart with the same GUID and count from 1 again, which the timestamp shows. */
    if (known && bora_key_equal(known->writer, new->writer) && new->sequence <= known->sequence &&
        !bora_before(known->time, new->time)) {
        if (from_service && known == record->origins && new->sequence == known->sequence)
            record->in_step = arrival->sender->guid;
        /* A clock that had stepped back let an older sample in after this one: put that right. */
        bool overwritten = in_step && record->stored && known != record->origins &&
                           new->sequence == known->sequence &&bora_before(
                                                bora_after(new->time, CLOCK_STEP), record->time);
        return overwritten ? NEW : REPEATED;
    }
    if (in_step || bora_key_equal(record->origins->writer, new->writer) ||
        arrival->sender->admission->opaque)
        return NEW;
    if (from_service)
        return bora_before(record->time, new->time) && may_follow(record, arrival) ? NEW : OUTDATED;
    return arrival->behind && record->stored && bora_before(new->time, record->time) ? OUTDATED
                                                                                     : NEW;
}

/* Takes `origin`, and `record` if that is new. */
static void remember(struct record *record, struct origin *origin, const struct arrival *arrival)
{
    struct bora_admission *admission = arrival->sender->admission;
    struct bora_durable_order *order = &admission->durable;
    if (record->origins) {
        bora_unlink(&record->link);
        order->counts[record->disposed]--;
    } else {
        bora_trie_put(bora_trie_slot(&order->records, record->node.key), &record->node);
    }
    *origin = arrival->origin;
    struct origin **link = find_origin(record, origin->writer), *former = *link;
    if (former) {
        if (bora_key_equal(former->writer, origin->writer) &&
            bora_before(origin->time, former->time))
            origin->time = former->time;
        *link = former->next;
        bora_heap_free(admission->history.heap, former, sizeof *former);
    }
    origin->next = record->origins;
    record->origins = origin;
    record->time = arrival->origin.time;
    record->received_at = arrival->now;
    record->stored = arrival->sender->of_service;
    record->live = !record->stored && !arrival->behind;
    record->in_step = record->stored ? arrival->sender->guid : (struct bora_key){{0}};
    record->disposed = arrival->disposes && !admission->opaque;
    bora_list_append(&order->by_age[record->disposed], &record->link);
    if (++order->counts[record->disposed] > (record->disposed ? MAX_DISPOSED_RECORDS : MAX_RECORDS))
        forget_oldest(admission, record->disposed);
}

/* An instance that has a writer of its own must end with it, and not live on by a service. */
static void unregister_services(struct bora_instance *instance)
{
    for (struct bora_registration *registration = instance->registrations, *next; registration;
         registration = next) {
        next = registration->next;
        if (registration->writer->of_service &&
            !(instance->withheld && instance->withheld_by == registration))
            bora_registration_remove(registration);
    }
}

/* A service was first with the writer's sample. The writer still has to be registered. */
static void adopt(const struct record *record, const struct arrival *arrival)
{
    struct bora_instance *instance =
        bora_reader_history_find(&arrival->sender->admission->history, arrival->instance);
    if (!instance || !instance->registrations)
        return;
    struct bora_registration *registration = bora_registration_find(arrival->sender, instance);
    if (!registration && !(registration = bora_registration_add(arrival->sender, instance)))
        return;
    if (!bora_key_equal(record->origins->writer, arrival->origin.writer))
        return;
    if (instance->last_writer) {
        instance->last_writer = registration;
        atomic_store_explicit(&instance->adopted, true, memory_order_relaxed);
    }
    unregister_services(instance);
}

/* False if the sample is malformed, or says nothing about an instance's value. */
static bool find_key(const struct bora_admission *admission, struct bora_sample *sample)
{
    uint8_t *hash = (uint8_t *)&sample->key_hash;
    if (!admission->keyed)
        sample->key_hash = (struct bora_key){{0}};
    if (sample->size && !(sample->traits & BORA_KEY_ONLY))
        return bora_payload_is_valid(&admission->type, sample->payload, sample->size, hash);
    return sample->traits & BORA_DISPOSED &&
           (sample->size ? bora_key_is_valid(&admission->type, sample->payload, sample->size, hash)
                         : !admission->keyed || sample->traits & BORA_HAS_KEY_HASH);
}

static void take_original_identity(struct bora_sample *sample)
{
    sample->write_time = BORA_UNDATED;
    sample->traits |= BORA_STORED;
    if (!(sample->traits & BORA_HAS_ORIGINAL))
        return;
    const uint8_t *original = bora_identities_of(sample).original;
    sample->writer = bora_guid_load(original);
    sample->sequence = bora_identity_sequence(original, sample->traits);
}

static struct arrival arrival_of(struct bora_matched_writer *sender,
                                 const struct bora_sample *sample, bool behind, bora_time now)
{
    return (struct arrival){sender,
                            sender->admission->opaque ? (struct bora_key){{0}} : sample->key_hash,
                            {.writer = bora_guid_key(&sample->writer.prefix, sample->writer.entity),
                             .sequence = sample->sequence,
                             .time = sample->source_time},
                            now,
                            behind,
                            sample->traits & BORA_DISPOSED};
}

static struct record *find_record(const struct arrival *arrival)
{
    struct bora_trie_node *node =
        *bora_trie_slot(&arrival->sender->admission->durable.records, arrival->instance);
    return node ? BORA_CONTAINER(node, struct record, node) : NULL;
}

static void turn_away(const struct record *record, const struct arrival *arrival,
                      enum verdict verdict, struct bora_context *context)
{
    if (verdict == REPEATED && !arrival->sender->of_service)
        adopt(record, arrival);
    bora_reader_count(arrival->sender->admission->reader, context,
                      verdict == REPEATED ? BORA_COUNT_DUPLICATE : BORA_COUNT_SUPERSEDED, 1);
}

/* What remember() takes. */
struct room {
    struct record *record;
    struct origin *origin;
};

static void give_back(struct bora_heap *heap, struct room room)
{
    if (room.origin)
        bora_heap_free(heap, room.origin, sizeof *room.origin);
    if (room.record && !room.record->origins)
        bora_heap_free(heap, room.record, sizeof *room.record);
}

/* False if memory is short. `record` is NULL if the instance has none. */
static bool make_room(struct bora_heap *heap, struct record *record, struct bora_key instance,
                      struct room *room)
{
    *room = (struct room){record, bora_heap_allocate(heap, sizeof *room->origin)};
    if (!record && (room->record = bora_heap_allocate(heap, sizeof *record)))
        *room->record = (struct record){.node.key = instance};
    if (room->record && room->origin)
        return true;
    give_back(heap, *room);
    return false;
}

static enum bora_delivery admit_in_order(
    struct bora_stream *stream, struct bora_sample *sample, struct bora_context *context,
    enum bora_delivery (*admit)(struct bora_stream *, struct bora_sample *, struct bora_context *))
{
    struct bora_matched_writer *sender = stream->writer;
    struct bora_admission *admission = sender->admission;
    struct arrival arrival = arrival_of(sender, sample, stream->behind, context->now);
    struct record *record = find_record(&arrival);
    enum verdict verdict = record ? judge(record, &arrival) : NEW;
    if (verdict != NEW) {
        if (sample->traits & BORA_UNREGISTERED) {
            sample->traits =
                (sample->traits & ~(uint32_t)BORA_DISPOSED) | BORA_KEY_ONLY | BORA_HAS_KEY_HASH;
            sample->size = 0;
            return admit(stream, sample, context);
        }
        turn_away(record, &arrival, verdict, context);
        return BORA_IGNORED;
    }

    struct bora_instance *instance =
        bora_reader_history_find(&admission->history, arrival.instance);
    if (instance)
        atomic_store_explicit(&instance->adopted, false, memory_order_relaxed);
    struct room room;
    if (!make_room(admission->history.heap, record, arrival.instance, &room))
        return BORA_SHORT;
    enum bora_delivery delivery = admit(stream, sample, context);
    if (delivery >= BORA_REJECTED) {
        give_back(admission->history.heap, room);
        return delivery;
    }
    remember(room.record, room.origin, &arrival);
    if (instance && delivery <= BORA_CONSUMED && !sender->of_service && !arrival.disposes &&
        (instance = bora_reader_history_find(&admission->history, arrival.instance)))
        unregister_services(instance);
    return delivery;
}

/* Some stacks send a last value with a dispose. Those become two entries of one number. */
static bool ends_newest(const struct record *record, const struct arrival *arrival)
{
    return arrival->disposes && !record->disposed && !arrival->sender->admission->opaque &&
           bora_key_equal(record->origins->writer, arrival->origin.writer) &&
           record->origins->sequence == arrival->origin.sequence;
}

bool bora_durable_order_accepts(struct bora_matched_writer *writer, const struct bora_sample *entry,
                                struct bora_context *context)
{
    if (writer->of_service ||
        (entry->traits & BORA_ENTRY_STATE_CHANGE && !(entry->traits & BORA_DISPOSED)))
        return true;
    struct arrival arrival =
        arrival_of(writer, entry, entry->sequence <= writer->last_behind, context->now);
    struct record *record = find_record(&arrival);
    enum verdict verdict = record && !ends_newest(record, &arrival) ? judge(record, &arrival) : NEW;
    if (verdict != NEW) {
        turn_away(record, &arrival, verdict, context);
        return false;
    }
    atomic_store_explicit(&entry->instance->adopted, false, memory_order_relaxed);
    if (!arrival.disposes)
        unregister_services(entry->instance);
    /* A whole set cannot be offered again. If memory is short, a copy may get in later. */
    struct room room;
    if (make_room(writer->admission->history.heap, record, arrival.instance, &room))
        remember(room.record, room.origin, &arrival);
    return true;
}

static bool will_be_staged(const struct bora_matched_writer *writer,
                           const struct bora_sample *sample)
{
    return bora_group_stream_takes(writer->group, sample) ||
           (writer->admission->coherent && sample->traits & BORA_IN_SET);
}

enum bora_delivery bora_admit_durable(
    struct bora_stream *stream, struct bora_sample *sample, struct bora_context *context,
    enum bora_delivery (*admit)(struct bora_stream *, struct bora_sample *, struct bora_context *))
{
    struct bora_admission *admission = stream->writer->admission;
    struct bora_durable_order *order = &admission->durable;
    bool from_service = stream->writer->of_service;
    if (bora_is_set(order->holds_until) && from_service)
        order->holds_until = bora_later(order->holds_until, context->now);
    else if (bora_is_set(order->holds_until) && must_hold(order, context))
        return BORA_FULL;
    if (stream->behind)
        stream->writer->last_behind = sample->sequence;
    if ((!from_service && will_be_staged(stream->writer, sample)) || !find_key(admission, sample))
        return admit(stream, sample, context);

    struct bora_rtps_guid sender = sample->writer;
    uint64_t sequence = sample->sequence;
    if (from_service)
        take_original_identity(sample);
    enum bora_delivery delivery = admit_in_order(stream, sample, context, admit);
    if (delivery >= BORA_FULL) { /* it will be offered again */
        sample->writer = sender;
        sample->sequence = sequence;
    }
    return delivery;
}
