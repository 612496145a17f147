#include "engine/history/ownership.h"

#include "engine/history/admission.h"

/* Between equals the lower GUID wins, as in other stacks, so that every reader picks the same. */
static bool wins_tie(const struct bora_key *guid, const struct bora_key *other)
{
    return memcmp(guid, other, sizeof *guid) <= 0;
}

static bool is_stronger(const struct bora_matched_writer *one,
                        const struct bora_matched_writer *other)
{
    int32_t strength = atomic_load_explicit(&one->strength, memory_order_relaxed);
    int32_t other_strength = atomic_load_explicit(&other->strength, memory_order_relaxed);
    return strength != other_strength ? strength > other_strength
                                      : !wins_tie(&other->guid, &one->guid);
}

static bool outranks(const struct bora_registration *rival,
                     const struct bora_matched_writer *candidate, bora_time now)
{
    bora_duration deadline = candidate->admission->timers.deadlines.period;
    return bora_matched_writer_is_alive(rival->writer) && !rival->writer->of_service &&
           (!deadline || bora_before(now, bora_after(rival->heard_at, deadline))) &&
           (is_stronger(rival->writer, candidate) || !bora_matched_writer_is_alive(candidate));
}

bool bora_is_owner(const struct bora_registration *candidate, struct bora_context *context)
{
    if (!candidate->writer->admission->exclusive)
        return true;
    for (const struct bora_registration *rival = candidate->instance->registrations; rival;
         rival = rival->next) {
        if (outranks(rival, candidate->writer, context->now)) {
            bora_reader_count(candidate->writer->admission->reader, context, BORA_COUNT_NOT_OWNER,
                              1);
            return false;
        }
    }
    return true;
}

static bool is_superseded(const struct bora_registration *registration, bora_wall_time source_time)
{
    const struct bora_instance *instance = registration->instance;
    if (bora_same(source_time, BORA_NO_TIMESTAMP))
        return false;
    return !bora_same(source_time, instance->source_time)
               ? bora_before(source_time, instance->source_time)
               : !wins_tie(&registration->writer->guid, &instance->source_guid);
}

bool bora_may_update_instance(const struct bora_registration *registration,
                              const struct bora_sample *sample, struct bora_context *context)
{
    const struct bora_admission *admission = registration->writer->admission;
    struct bora_instance *instance = registration->instance;
    if (!bora_is_owner(registration, context))
        return false;
    if (!admission->by_source_time)
        return true;
    if (is_superseded(registration, sample->source_time)) {
        bora_reader_count(admission->reader, context, BORA_COUNT_SUPERSEDED, 1);
        return false;
    }
    if (!bora_same(sample->source_time, BORA_NO_TIMESTAMP)) {
        instance->source_time = sample->source_time;
        instance->source_guid = registration->writer->guid;
    }
    return true;
}
