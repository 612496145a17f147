#include "engine/history/instance_state.h"

static inline void hand_over(struct bora_admission *admission, struct bora_sample *entry,
                             struct bora_context *context)
{
    if (bora_likely(!(entry->traits & BORA_ENTRY_HIDDEN)))
        bora_reader_count(admission->reader, context, BORA_COUNT_DELIVERED, 1);
    if (!admission->consume) {
        if (bora_reader_history_send(&admission->history, entry))
            bora_reader_count(admission->reader, context, BORA_COUNT_EVICTED, 1);
        bora_note_data_available(context, admission->statuses);
        return;
    }
    struct bora_instance *instance = entry->instance;
    if (bora_likely(!(entry->traits & BORA_ENTRY_HIDDEN))) {
        uint32_t states = bora_instance_states(instance, entry->life) | BORA_STATE_NOT_READ;
        instance->seen_generation = bora_life_generation(entry->life);
        admission->consume(admission, entry, states);
    }
    if (bora_unlikely(entry->traits & (BORA_ENTRY_COUNTED | BORA_ENTRY_STATE_CHANGE)))
        bora_reader_history_drop(&admission->history, entry);
}

BORA_NOINLINE static uint64_t set_alive(struct bora_admission *admission,
                                        struct bora_instance *instance, uint64_t life,
                                        struct bora_context *context)
{
    if (bora_life_state(life) == BORA_STATE_DISPOSED)
        life += BORA_DISPOSED_GENERATION;
    else if (bora_life_state(life) == BORA_STATE_NO_WRITERS)
        life += BORA_NO_WRITERS_GENERATION;
    life = bora_life_with_state(life, BORA_STATE_ALIVE);
    atomic_store_explicit(&instance->life, life, memory_order_relaxed);

    admission->timers.alive_instances++;
    /* Even with no deadline, since the reader may be given one. */
    bora_aging_renew(&admission->timers.deadlines, &instance->age, context);
    if (admission->timers.watchdog.period) {
        bora_unlink(&admission->timers.idle.link);
        bora_aging_renew(&admission->timers.watchdog, &instance->watchdog_age, context);
        admission->timers.heard_at = context->now;
    }
    return life;
}

void bora_enter_value(struct bora_admission *admission, struct bora_sample *value,
                      struct bora_context *context)
{
    struct bora_instance *instance = value->instance;
    value->life = bora_instance_life(instance);
    if (bora_unlikely(bora_life_state(value->life) != BORA_STATE_ALIVE))
        value->life = set_alive(admission, instance, value->life, context);
    if (bora_unlikely(admission->timers.separation))
        instance->entered_at = context->now;
    hand_over(admission, value, context);
}

void bora_drop_entry(struct bora_admission *admission, struct bora_sample *entry,
                     struct bora_context *context)
{
    bora_reader_history_drop(&admission->history, entry);
    bora_stateful_reader_resume(admission->reader, context);
}

void bora_enter_withheld(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context)
{
    struct bora_sample *value = instance->withheld;
    instance->withheld = NULL;
    bora_unlink(&instance->withheld_age.link);
    bool expired = bora_has_expired(value, context->now);
    if (expired)
        bora_reader_count(admission->reader, context, BORA_COUNT_EXPIRED, 1);
    if (expired || admission->closed) {
        bora_drop_entry(admission, value, context);
        return;
    }
    instance->last_writer = instance->withheld_by;
    bora_enter_value(admission, value, context);
}

/* Once no instance is alive, the watchdog goes on counting from the last value of any. */
static void leave_watchdog(struct bora_admission *admission, struct bora_instance *instance,
                           struct bora_context *context)
{
    bora_unlink(&instance->watchdog_age.link);
    if (--admission->timers.alive_instances || !admission->timers.watchdog.period)
        return;
    bora_aging_renew(&admission->timers.watchdog, &admission->timers.idle, context);
    admission->timers.idle.since =
        bora_later(admission->timers.heard_at, instance->watchdog_age.since);
    bora_aging_set_period(&admission->timers.watchdog, admission->timers.watchdog.period, context);
}

static void set_not_alive(struct bora_admission *admission, struct bora_instance *instance,
                          uint32_t state, struct bora_context *context)
{
    uint64_t life = bora_instance_life(instance);
    if (bora_life_state(life) == BORA_STATE_ALIVE)
        leave_watchdog(admission, instance, context);
    atomic_store_explicit(&instance->life, bora_life_with_state(life, state), memory_order_relaxed);
    bora_aging_renew(state == BORA_STATE_DISPOSED ? &admission->timers.disposed
                                                  : &admission->timers.no_writers,
                     &instance->age, context);
}

static void send_state_change(struct bora_admission *admission, struct bora_sample *state_change,
                              bool shown, struct bora_context *context)
{
    struct bora_instance *instance = state_change->instance;
    state_change->life = bora_instance_life(instance);
    state_change->traits |=
        (shown ? 0 : BORA_ENTRY_HIDDEN) | (instance->registrations ? 0 : BORA_ENTRY_FINAL);
    hand_over(admission, state_change, context);
}

void bora_enter_state_change(struct bora_matched_writer *writer, struct bora_sample *state_change,
                             struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    struct bora_instance *instance = state_change->instance;
    if (instance->withheld)
        bora_enter_withheld(admission, instance, context);
    struct bora_registration *registration = bora_registration_find(writer, instance);
    if (registration->ends_with == state_change)
        bora_registration_remove(registration);

    uint32_t before = bora_life_state(bora_instance_life(instance)), state = before;
    if (state_change->traits & BORA_DISPOSED)
        state = BORA_STATE_DISPOSED;
    else if (state == BORA_STATE_ALIVE && !instance->registrations)
        state = BORA_STATE_NO_WRITERS;
    if (state != before)
        set_not_alive(admission, instance, state, context);

    /* An instance that has had no value may be one that the filter keeps out. */
    bool shown = state != before && admission->instance_events && !admission->opaque &&
                 (before || !admission->filter) && !bora_is_closing(admission->statuses);
    bool consumer_must_know = instance->newest && (state != before || !instance->registrations);
    if ((shown || consumer_must_know) && !admission->closed)
        send_state_change(admission, state_change, shown, context);
    else
        bora_drop_entry(admission, state_change, context);
}

struct bora_sample *bora_make_state_change(struct bora_admission *admission,
                                           struct bora_instance *instance,
                                           const struct bora_sample *description, uint32_t changes,
                                           struct bora_context *context)
{
    struct bora_sample state_change = {.payload = instance->key,
                                       .traits = changes,
                                       .sequence = description->sequence,
                                       .source_time = description->source_time,
                                       .receive_time = description->receive_time,
                                       .write_time = description->write_time,
                                       .writer = description->writer,
                                       .key_hash = instance->node.key,
                                       .instance = instance};
    if (description->traits & BORA_HAS_IDENTITIES) {
        state_change.traits |= description->traits & BORA_IDENTITY_TRAITS;
        state_change.identities = bora_identities_of(description);
    }
    return bora_reader_history_keep(&admission->history, &state_change, BORA_ENTRY_STATE_CHANGE,
                                    context);
}

bool bora_announce_purge(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context)
{
    struct bora_sample *state_change =
        bora_make_state_change(admission, instance, &(struct bora_sample){0}, 0, context);
    if (state_change)
        send_state_change(admission, state_change, false, context);
    return state_change;
}
