#include "engine/history/instance_state.h"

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
    while (writer->set.count)
        bora_admit_staged(writer, take_oldest(writer), true, context);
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
