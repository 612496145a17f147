/* Holds back a coherent set until it is known to be whole (RTPS 2.5, 8.7.5). Its samples name the
 * sequence number of its first, and it ends with the next sample that does not. */
#include "engine/history/admission_parts.h"

void bora_coherent_set_add(struct bora_matched_writer *source, struct bora_sample *entry)
{
    struct bora_coherent_set *set = &source->set;
    entry->next = NULL;
    *(set->count++ ? &set->newest->next : &set->oldest) = entry;
    set->newest = entry;
    source->admission->staged += (entry->traits & BORA_ENTRY_COUNTED) != 0;
}

static struct bora_sample *take_oldest(struct bora_matched_writer *source)
{
    struct bora_sample *entry = source->set.oldest;
    source->set.oldest = entry->next;
    source->set.count--;
    source->admission->staged -= (entry->traits & BORA_ENTRY_COUNTED) != 0;
    return entry;
}

uint32_t bora_coherent_set_abandon(struct bora_matched_writer *source, struct bora_context *context)
{
    uint32_t count = source->set.count;
    source->set.broken = source->set.first != 0;
    while (source->set.count)
        bora_drop_entry(source->admission, take_oldest(source), context);
    bora_reader_count(source->admission->reader, context, BORA_COUNT_INCOMPLETE_SET, count);

    return count;
}

static void enter_set(struct bora_matched_writer *source, struct bora_context *context)
{
    struct bora_admission *admission = source->admission;
    bora_reader_history_begin_set(&admission->history, source->set.count);
    while (source->set.count) {
        struct bora_sample *entry = take_oldest(source);
        struct bora_registration *registration = bora_registration_find(source, entry->instance);
        bool prevails = bora_may_update_instance(registration, entry, context);
        if (entry->traits & BORA_ENTRY_STATE_CHANGE) {
            entry->traits &= ~(uint32_t)(prevails ? 0 : BORA_DISPOSED);
            bora_enter_state_change(source, entry, context);
        } else if (prevails) {
            entry->instance->author = registration;
            bora_enter_value(admission, entry, context);
        } else {
            bora_drop_entry(admission, entry, context);
        }
    }
    bora_reader_history_end_set(&admission->history);
}

bool bora_coherent_set_advance(struct bora_matched_writer *source, struct bora_stream *stream,
                               struct bora_sample *sample, struct bora_context *context)
{
    struct bora_coherent_set *set = &source->set;
    uint64_t first = sample->traits & BORA_IN_SET ? sample->coherent_set : 0;
    if (sample->sequence != set->next ||
        (first == set->first && set->count >= BORA_MAX_COHERENT_SAMPLES)) {
        uint32_t lost = bora_coherent_set_abandon(source, context);
        if (lost)
            bora_stream_note_lost(stream, source->admission->reader, lost, context);
        sample->lost = stream->lost;
    }
    if (first != set->first) {
        if (set->count)
            enter_set(source, context);
        *set = (struct bora_coherent_set){.first = first,
                                          .broken = first && first != sample->sequence};
    }
    set->next = sample->sequence;
    return !set->broken;
}
