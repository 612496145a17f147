#include "engine/history/instance_state.h"
#include "engine/history/ownership.h"

void bora_coherent_set_add(struct bora_matched_writer *writer, struct bora_sample *entry)
{
    struct bora_coherent_set *set = &writer->set;
    entry->next = NULL;
    *(set->count++ ? &set->newest->next : &set->oldest) = entry;
    set->newest = entry;
    writer->admission->staged += (entry->traits & BORA_ENTRY_COUNTED) != 0;
}

static struct bora_sample *take_oldest(struct bora_matched_writer *writer)
{
    struct bora_sample *entry = writer->set.oldest;
    writer->set.oldest = entry->next;
    writer->set.count--;
    writer->admission->staged -= (entry->traits & BORA_ENTRY_COUNTED) != 0;
    return entry;
}

uint32_t bora_coherent_set_abandon(struct bora_matched_writer *writer, struct bora_context *context)
{
    uint32_t count = writer->set.count;
    writer->set.broken = writer->set.first != 0;
    while (writer->set.count)
        bora_drop_entry(writer->admission, take_oldest(writer), context);
    bora_reader_count(writer->admission->reader, context, BORA_COUNT_INCOMPLETE_SET, count);
    return count;
}

static void enter_set(struct bora_matched_writer *writer, struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    bora_reader_history_begin_set(&admission->history, writer->set.count);
    while (writer->set.count) {
        struct bora_sample *entry = take_oldest(writer);
        struct bora_registration *registration = bora_registration_find(writer, entry->instance);
        bool accepted = bora_may_update_instance(registration, entry, context);
        if (entry->traits & BORA_ENTRY_STATE_CHANGE) {
            entry->traits &= ~(uint32_t)(accepted ? 0 : BORA_DISPOSED);
            bora_enter_state_change(writer, entry, context);
        } else if (accepted) {
            entry->instance->last_writer = registration;
            bora_enter_value(admission, entry, context);
        } else {
            bora_drop_entry(admission, entry, context);
        }
    }
    bora_reader_history_end_set(&admission->history);
}

bool bora_coherent_set_advance(struct bora_matched_writer *writer, struct bora_stream *stream,
                               struct bora_sample *sample, struct bora_context *context)
{
    struct bora_coherent_set *set = &writer->set;
    uint64_t first = sample->traits & BORA_IN_SET ? sample->coherent_set : 0;
    if (sample->sequence != set->next ||
        (first == set->first && set->count >= BORA_MAX_COHERENT_SAMPLES)) {
        uint32_t lost = bora_coherent_set_abandon(writer, context);
        if (lost)
            bora_stream_note_lost(stream, writer->admission->reader, lost, context);
        sample->lost = stream->lost;
    }
    if (first != set->first) {
        if (set->count)
            enter_set(writer, context);
        *set = (struct bora_coherent_set){.first = first,
                                          .broken = first && first != sample->sequence};
    }
    set->next = sample->sequence;
    return !set->broken;
}
