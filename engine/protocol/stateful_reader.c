#include "engine/protocol/stateful_reader.h"

BORA_NOINLINE void bora_stream_note_lost(struct bora_stream *stream,
                                         struct bora_stateful_reader *reader, uint64_t count,
                                         struct bora_context *context)
{
    stream->lost = (uint32_t)bora_min(stream->lost + count, UINT32_MAX);
    bora_reader_count(reader, context, BORA_COUNT_LOST, count);
    if (reader->statuses)
        bora_status_raise(reader->statuses, BORA_EVENT_LOST,
                          &(struct bora_occurrence){.total = count}, context->now);
}

BORA_NOINLINE void bora_reader_note_too_large(struct bora_stateful_reader *reader,
                                              const struct bora_rtps_guid *writer,
                                              struct bora_context *context)
{
    struct bora_occurrence occurrence = {.total = 1,
                                         .detail = BORA_OVER_SIZE,
                                         .peer = bora_guid_key(&writer->prefix, writer->entity)};
    bora_reader_count(reader, context, BORA_COUNT_TOO_LARGE, 1);
    if (reader->statuses)
        bora_status_raise(reader->statuses, BORA_EVENT_REJECTED, &occurrence, context->now);
}

void bora_stateful_reader_stall(struct bora_stateful_reader *reader, struct bora_stall *stall)
{
    if (!bora_linked(&stall->link))
        bora_list_append(&reader->stalls, &stall->link);
}

void bora_stateful_reader_resume(struct bora_stateful_reader *reader, struct bora_context *context)
{
    /* Whoever goes first may take all the room, so they take turns at that. */
    struct bora_link *first = reader->stalls.next;
    if (first != &reader->stalls) {
        bora_unlink(first);
        bora_list_append(&reader->stalls, first);
    }
    BORA_LIST_EACH(struct bora_stall, stall, &reader->stalls, link) {
        bora_unlink(&stall->link);
        bora_schedule(context, stall->job);
    }
}
