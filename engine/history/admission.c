/* All that can fail comes before anything changes, so a sample that met a full history can simply
 * be offered again. */
#include "engine/history/group_stream.h"
#include "engine/history/instance_state.h"
#include "engine/history/ownership.h"
#include "engine/history/vendor_hash.h"

/* More than one, so that a backlog is reclaimed faster than samples arrive. */
#define RECLAIMS_PER_SAMPLE 4

BORA_NOINLINE static enum bora_delivery
reject(struct bora_matched_writer *writer, enum bora_rejection reason, struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    if (reason == BORA_UNDECIDED)
        return BORA_SHORT;
    bora_duration lifespan = atomic_load_explicit(&writer->lifespan, memory_order_relaxed);
    if (lifespan)
        bora_timer_reduce(&context->timers, &admission->timers.expiry,
                          bora_after(context->now, lifespan));
    bora_status_raise(admission->statuses, BORA_EVENT_REJECTED,
                      &(struct bora_occurrence){.total = 1, .detail = reason, .peer = writer->guid},
                      context->now);
    if (reason != BORA_MALFORMED)
        return BORA_FULL;
    bora_reader_count(admission->reader, context, BORA_COUNT_BAD_PAYLOAD, 1);
    return BORA_REJECTED;
}

static enum bora_delivery ignore(const struct bora_admission *admission,
                                 enum bora_counter_id reason, struct bora_context *context)
{
    bora_reader_count(admission->reader, context, reason, 1);
    return BORA_IGNORED;
}

static bool has_value(const struct bora_sample *sample)
{
    return sample->size && !(sample->traits & BORA_KEY_ONLY);
}

static struct bora_key instance_key(const struct bora_admission *admission,
                                    const struct bora_sample *sample)
{
    return bora_unlikely(admission->opaque) ? (struct bora_key){{0}} : sample->key_hash;
}

BORA_NOINLINE static struct bora_instance *add_instance(struct bora_admission *admission,
                                                        const struct bora_sample *sample)
{
    size_t size = 0;
    if (bora_extracts_keys(&admission->type))
        size = has_value(sample)
                   ? bora_extract_key(&admission->type, sample->payload, sample->size, NULL, 0)
                   : sample->size;
    struct bora_instance *instance = bora_reader_history_add_instance(
        &admission->history, instance_key(admission, sample), size);
    if (!instance || !size)
        return instance;
    uint8_t *key = (uint8_t *)instance->key; /* which is in the instance's own block */
    if (has_value(sample))
        bora_extract_key(&admission->type, sample->payload, sample->size, key, size);
    else
        memcpy(key, sample->payload, size);
    return instance;
}

/* Registers the writer with the sample's instance, in `writer->recent`. BORA_KEPT if it could. */
static enum bora_delivery register_writer(struct bora_matched_writer *writer,
                                          const struct bora_sample *sample,
                                          struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    struct bora_reader_history *history = &admission->history;
    struct bora_instance *instance =
        bora_reader_history_find(history, instance_key(admission, sample));
    if (!instance) {
        enum bora_rejection refusal = bora_reader_history_refusal(history, NULL);
        if (refusal)
            return reject(writer, refusal, context);
        if (!(instance = add_instance(admission, sample)))
            return BORA_SHORT;
    }
    if ((writer->recent = bora_registration_find(writer, instance)) ||
        (writer->recent = bora_registration_add(writer, instance)))
        return BORA_KEPT;
    bora_reader_history_free_if_unused(history, instance);
    return BORA_SHORT;
}

/* A coherent set is ordered by time only once it is whole, since others may write meanwhile. */
BORA_NOINLINE static bool wins_arbitration(struct bora_registration *registration,
                                           const struct bora_sample *sample,
                                           struct bora_context *context)
{
    registration->heard_at = context->now;
    return registration->writer->set.first
               ? bora_is_owner(registration, context)
               : bora_may_update_instance(registration, sample, context);
}

static void drop_withheld(struct bora_admission *admission, struct bora_instance *instance,
                          struct bora_sample *successor, struct bora_context *context)
{
    successor->lost =
        (uint32_t)bora_min((uint64_t)successor->lost + instance->withheld->lost, UINT32_MAX);
    bora_unlink(&instance->withheld_age.link);
    bora_reader_history_drop(&admission->history, instance->withheld);
    instance->withheld = NULL;
    bora_reader_count(admission->reader, context, BORA_COUNT_TOO_SOON, 1);
}

/* Renews the instance's timers. True if the value comes too soon for the time-based filter. */
BORA_NOINLINE static bool renew_timers(struct bora_admission *admission, struct bora_sample *value,
                                       struct bora_context *context)
{
    struct bora_instance *instance = value->instance;
    if (instance->withheld)
        drop_withheld(admission, instance, value, context);
    if (bora_life_state(bora_instance_life(instance)) != BORA_STATE_ALIVE)
        return false;
    if (admission->timers.deadlines.period)
        bora_aging_renew(&admission->timers.deadlines, &instance->age, context);
    if (admission->timers.watchdog.period) {
        bora_aging_renew(&admission->timers.watchdog, &instance->watchdog_age, context);
        admission->timers.heard_at = context->now;
    }
    return bora_is_set(instance->entered_at) &&
           bora_elapsed(instance->entered_at, context->now) < admission->timers.separation;
}

/* A reliable reader must still end with the last value that came too soon. */
static void enter_or_withhold(struct bora_registration *registration, struct bora_sample *entry,
                              bool too_soon, struct bora_context *context)
{
    struct bora_admission *admission = registration->writer->admission;
    struct bora_instance *instance = entry->instance;
    if (bora_unlikely(too_soon)) {
        instance->withheld = entry;
        instance->withheld_by = registration;
        bora_aging_renew(&admission->timers.time_filter, &instance->withheld_age, context);
    } else {
        instance->last_writer = registration;
        bora_enter_value(admission, entry, context);
    }
}

static enum bora_delivery admit_value(struct bora_registration *registration,
                                      struct bora_sample *value, struct bora_context *context)
{
    struct bora_matched_writer *writer = registration->writer;
    struct bora_admission *admission = writer->admission;
    struct bora_instance *instance = value->instance = registration->instance;
    bool too_soon =
        bora_unlikely(admission->checks_each_value) && renew_timers(admission, value, context);
    if (bora_unlikely(too_soon) && !admission->reliable)
        return ignore(admission, BORA_COUNT_TOO_SOON, context);
    if (admission->consume && bora_likely(!too_soon && !writer->set.first)) {
        instance->last_writer = registration;
        bora_enter_value(admission, value, context);
        return BORA_CONSUMED;
    }

    enum bora_rejection refusal = bora_reader_history_refusal(&admission->history, instance);
    if (bora_unlikely(refusal))
        return reject(writer, refusal, context);
    struct bora_sample *entry =
        bora_reader_history_keep(&admission->history, value, BORA_ENTRY_COUNTED, context);
    if (bora_unlikely(!entry))
        return BORA_SHORT;
    if (bora_unlikely(writer->set.first))
        bora_coherent_set_add(writer, entry);
    else
        enter_or_withhold(registration, entry, too_soon, context);
    return BORA_KEPT;
}

void bora_admit_staged(struct bora_matched_writer *writer, struct bora_sample *entry, bool in_set,
                       struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    struct bora_registration *registration = bora_registration_find(writer, entry->instance);
    bool accepted = (!writer->durable || bora_durable_order_accepts(writer, entry, context)) &&
                    bora_may_update_instance(registration, entry, context);
    if (entry->traits & BORA_ENTRY_STATE_CHANGE) {
        entry->traits &= ~(uint32_t)(accepted ? 0 : BORA_DISPOSED);
        bora_enter_state_change(writer, entry, context);
        return;
    }
    bool too_soon = accepted && !in_set && admission->timers.separation &&
                    renew_timers(admission, entry, context);
    if (too_soon && !admission->reliable) {
        bora_reader_count(admission->reader, context, BORA_COUNT_TOO_SOON, 1);
        accepted = false;
    }
    if (accepted)
        enter_or_withhold(registration, entry, too_soon, context);
    else
        bora_drop_entry(admission, entry, context);
}

/* A dispose or an unregistration. Some stacks send a last value with it. */
BORA_NOINLINE static enum bora_delivery admit_state_change(struct bora_registration *registration,
                                                           struct bora_sample *sample,
                                                           bool with_value, bool accepted,
                                                           struct bora_context *context)
{
    struct bora_matched_writer *writer = registration->writer;
    struct bora_admission *admission = writer->admission;
    uint32_t traits = sample->traits;
    struct bora_sample *state_change =
        bora_make_state_change(admission, registration->instance, sample,
                               traits & (accepted ? BORA_NOT_ALIVE : BORA_UNREGISTERED), context);
    if (!state_change)
        return BORA_SHORT;
    enum bora_delivery delivery = BORA_IGNORED;
    if (with_value && accepted) {
        sample->traits &= ~(uint32_t)BORA_NOT_ALIVE;
        if ((delivery = admit_value(registration, sample, context)) >= BORA_FULL) {
            sample->traits = traits;
            bora_reader_history_drop(&admission->history, state_change);
            return delivery;
        }
    }
    registration->ends_with = traits & BORA_UNREGISTERED ? state_change : NULL;
    if (writer->set.first)
        bora_coherent_set_add(writer, state_change);
    else
        bora_enter_state_change(writer, state_change, context);
    return delivery;
}

/* False if the value's lifespan is over. Only here is the wall clock used, since it can step. */
BORA_NOINLINE static bool set_expiry(struct bora_admission *admission, struct bora_sample *value,
                                     bora_duration lifespan, bora_time now)
{
    bora_duration age = 0;
    if (!bora_same(value->source_time, BORA_NO_TIMESTAMP))
        age = bora_elapsed(value->source_time, admission->wall_time(admission));
    if (age >= lifespan)
        return false;
    value->expires_at = bora_after(now, lifespan - (age > 0 ? age : 0));
    if (!atomic_load_explicit(&admission->history.expiring, memory_order_relaxed))
        atomic_store_explicit(&admission->history.expiring, true, memory_order_relaxed);
    return true;
}

/* BORA_KEPT for a value that the reader wants. The key hash that a peer sends is used only when
 * there is no key to work it out from. */
static enum bora_delivery screen_value(struct bora_matched_writer *writer,
                                       struct bora_sample *value, struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    if (bora_unlikely(!bora_payload_is_valid(&admission->type, value->payload, value->size,
                                             (uint8_t *)&value->key_hash)))
        return reject(writer, BORA_MALFORMED, context);
    if (bora_unlikely(admission->filter) && !admission->filter(admission, value))
        return ignore(admission, BORA_COUNT_FILTERED, context);
    bora_duration lifespan = atomic_load_explicit(&writer->lifespan, memory_order_relaxed);
    if (bora_unlikely(lifespan) && !set_expiry(admission, value, lifespan, context->now))
        return ignore(admission, BORA_COUNT_EXPIRED, context);
    return BORA_KEPT;
}

BORA_NOINLINE static enum bora_delivery screen_key(struct bora_matched_writer *writer,
                                                   struct bora_sample *sample,
                                                   struct bora_context *context)
{
    const struct bora_admission *admission = writer->admission;
    if (!(sample->traits & BORA_NOT_ALIVE) || (admission->opaque && !admission->instance_events))
        return sample->traits & BORA_ENDS_SET ? BORA_IGNORED
                                              : ignore(admission, BORA_COUNT_NO_VALUE, context);
    bool sound = sample->size ? bora_key_is_valid(&admission->type, sample->payload, sample->size,
                                                  (uint8_t *)&sample->key_hash)
                              : !admission->keyed || (sample->traits & BORA_HAS_KEY_HASH);
    return sound ? BORA_KEPT : reject(writer, BORA_MALFORMED, context);
}

/* Whether a dispose or unregistration matters. An instance that the reader has never had can still
 * be disposed, if its key is given and the reader has no filter that may have kept it out. */
BORA_NOINLINE static bool concerns_reader(struct bora_admission *admission,
                                          const struct bora_sample *state_change)
{
    return bora_reader_history_find(&admission->history, instance_key(admission, state_change)) ||
           ((state_change->traits & BORA_DISPOSED) && !admission->filter &&
            (state_change->size || !admission->keyed));
}

/* A writer owns an instance even while a filter stops its values. */
BORA_NOINLINE static enum bora_delivery pass_over(struct bora_matched_writer *writer,
                                                  const struct bora_sample *value,
                                                  struct bora_context *context)
{
    if (!writer->admission->exclusive)
        return BORA_IGNORED;
    enum bora_delivery delivery = register_writer(writer, value, context);
    if (delivery != BORA_KEPT)
        return delivery;
    writer->recent->heard_at = context->now;
    writer->recent->ends_with = NULL;
    return BORA_IGNORED;
}

static inline enum bora_delivery admit(struct bora_matched_writer *writer,
                                       struct bora_sample *sample, struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    if (!admission->consume)
        bora_reader_history_reclaim(&admission->history, RECLAIMS_PER_SAMPLE);
    if (!admission->keyed)
        sample->key_hash = (struct bora_key){{0}};

    bool valued = has_value(sample);
    enum bora_delivery delivery = bora_likely(valued) ? screen_value(writer, sample, context)
                                                      : screen_key(writer, sample, context);
    if (bora_unlikely(delivery != BORA_KEPT)) {
        if (!valued || admission->opaque || delivery != BORA_IGNORED)
            return delivery;
        if (!(sample->traits & BORA_NOT_ALIVE))
            return pass_over(writer, sample, context);
        valued = false; /* the end of its instance still counts */
    } else if (bora_unlikely(admission->opaque)) {
        valued = true;
    }
    if (bora_unlikely(!valued) && !concerns_reader(admission, sample))
        return ignore(admission, BORA_COUNT_UNKNOWN_INSTANCE, context);

    struct bora_registration *registration = writer->recent;
    if (!registration || !bora_key_equal(registration->instance->node.key, sample->key_hash)) {
        if (bora_unlikely((delivery = register_writer(writer, sample, context)) != BORA_KEPT))
            return delivery;
        registration = writer->recent;
    }
    bool accepted = bora_likely(!admission->checks_each_value) ||
                    wins_arbitration(registration, sample, context);
    if (bora_unlikely(sample->traits & BORA_NOT_ALIVE) && !admission->opaque)
        return admit_state_change(registration, sample, valued, accepted, context);
    registration->ends_with = NULL;
    return bora_likely(accepted) ? admit_value(registration, sample, context) : BORA_IGNORED;
}

bool bora_admit_plain(struct bora_matched_writer *writer, struct bora_sample *value,
                      struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    struct bora_reader_history *history = &admission->history;
    if (bora_unlikely(!bora_payload_is_valid(&admission->type, value->payload, value->size,
                                             (uint8_t *)&value->key_hash)))
        return false;
    struct bora_registration *registration = writer->recent;
    if (!registration || !bora_key_equal(registration->instance->node.key, value->key_hash)) {
        struct bora_instance *instance = bora_reader_history_find(history, value->key_hash);
        if (bora_unlikely(!instance || !(registration = bora_registration_find(writer, instance))))
            return false;
        writer->recent = registration;
    }
    value->instance = registration->instance;
    bora_date_sample(&writer->clock, value, false, context);
    if (!admission->consume) {
        bora_reader_history_reclaim(history, RECLAIMS_PER_SAMPLE);
        if (bora_unlikely(
                bora_reader_history_refusal(history, value->instance) ||
                !(value = bora_reader_history_keep(history, value, BORA_ENTRY_COUNTED, context))))
            return false;
    }
    registration->ends_with = NULL;
    registration->instance->last_writer = registration;
    bora_enter_value(admission, value, context);
    return true;
}

/* If only unfinished sets fill the history, taking will never make room. */
static bool set_cannot_fit(const struct bora_matched_writer *writer)
{
    const struct bora_admission *admission = writer->admission;
    return writer->set.count &&
           admission->history.held[0] + admission->history.held[1] == admission->staged;
}

BORA_NOINLINE static enum bora_delivery admit_coherently(struct bora_stream *stream,
                                                         struct bora_sample *sample,
                                                         struct bora_context *context)
{
    struct bora_matched_writer *writer = stream->writer;
    enum bora_delivery delivery = BORA_REJECTED;
    if (bora_coherent_set_advance(writer, stream, sample, context))
        delivery = admit(writer, sample, context);
    else
        bora_reader_count(writer->admission->reader, context, BORA_COUNT_INCOMPLETE_SET, 1);
    if (delivery == BORA_FULL && set_cannot_fit(writer)) {
        bora_reader_count(writer->admission->reader, context, BORA_COUNT_INCOMPLETE_SET, 1);
        delivery = BORA_REJECTED;
    }
    /* A sample that is lost shows as a hole when the next one comes. */
    writer->set.next += delivery < BORA_REJECTED;
    return delivery;
}

/* A sample revives its writer only if it is fresh, not if it waited for room in the history. */
static enum bora_delivery admit_from_any(struct bora_stream *stream, struct bora_sample *sample,
                                         struct bora_context *context)
{
    struct bora_matched_writer *writer = stream->writer;
    if (writer->liveliness.lapsed)
        bora_liveliness_review(&writer->liveliness, context);
    enum bora_delivery delivery;
    if (bora_group_stream_takes(writer->group, sample))
        delivery = bora_group_stream_admit(writer->group, sample, admit, context);
    else if (writer->admission->coherent)
        delivery = admit_coherently(stream, sample, context);
    else
        delivery = admit(writer, sample, context);
    if (writer->liveliness.lapsed)
        bora_matched_writer_unregister_all(writer, context);
    return delivery;
}

BORA_NOINLINE enum bora_delivery bora_admit_dated(struct bora_stream *stream,
                                                  struct bora_sample *sample,
                                                  struct bora_context *context)
{
    return stream->writer->durable ? bora_admit_durable(stream, sample, context, admit_from_any)
                                   : admit_from_any(stream, sample, context);
}

BORA_HOT_PATH enum bora_delivery bora_admit(struct bora_stateful_reader *reader,
                                            struct bora_stream *stream, struct bora_sample *sample,
                                            struct bora_context *context)
{
    (void)reader;
    struct bora_matched_writer *writer = stream->writer;
    bora_date_sample(&writer->clock, sample, stream->behind, context);
    if (bora_unlikely(stream->encoding))
        return bora_admit_vendor_sample(stream, sample, context);
    return bora_unlikely(writer->admission->stages | writer->liveliness.lapsed | writer->durable)
               ? bora_admit_dated(stream, sample, context)
               : admit(writer, sample, context);
}
