/* The RTPS stateful reader (RTPS 2.5, 8.4.10.3): what all its writers share, whether they come
 * through a writer proxy or are local. That is the way into its history, the count of losses, and
 * waiting for room. Everything here belongs to one agent. */
#pragma once

#include "engine/protocol/former_writers.h"
#include "engine/protocol/sample.h"

/* What became of a sample that was offered to a reader's history. */
enum bora_delivery {
    BORA_KEPT,     /* held; if it had a block, that is now the history's */
    BORA_CONSUMED, /* used on the spot */
    BORA_IGNORED,  /* of no interest */
    BORA_REJECTED, /* unusable, and counted */
    BORA_FULL,     /* no room until bora_stateful_reader_resume() */
    BORA_SHORT,    /* no memory just now */
};

/* One writer's samples on their way into one reader. */
struct bora_stream {
    struct bora_matched_writer *writer; /* what the reader's history knows of the writer */
    uint32_t lost;                      /* since the last delivery */
    bool behind;       /* some of what the writer had before the match is still to come */
    uint16_t encoding; /* what the reader must do about the writer's; 0 if nothing */
};

struct bora_stateful_reader {
    /* Set by the owner. */
    enum bora_delivery (*deliver)(struct bora_stateful_reader *reader, struct bora_stream *stream,
                                  struct bora_sample *sample, struct bora_context *context);
    /* May be NULL. Given each heartbeat that has group information. If the stream is `caught_up`,
     * all in the heartbeat's range has been offered or given up. */
    void (*on_group_heartbeat)(struct bora_stream *stream, const struct bora_heartbeat *heartbeat,
                               bool caught_up, struct bora_context *context);
    struct bora_heap *heap;
    struct bora_statuses *statuses; /* NULL for a built-in reader */
    const struct bora_origin *origin;
    uint32_t entity;
    uint32_t max_sample_size;
    bool reliable;
    bool builtin;    /* announcements replace each other, so a hole is no loss */
    bool calls_user; /* `deliver` runs an inline callback */

    /* Kept here and not in a proxy, so that a writer that never forgot this reader is not shown
     * counts that start again. */
    uint32_t acknack_count;
    uint32_t nack_frag_count;
    bora_counter counters[BORA_READER_COUNTERS]; /* any thread reads */
    struct bora_link stalls;                     /* needs bora_list_init() */
    uint64_t held_bytes;
    struct bora_former_writers former;
    /* Control adds to it. The release in bora_stream_caught_up() pairs with a waiter's acquire. */
    _Atomic uint32_t streams_behind;
};

/* Counts for the reader and for its agent. */
static inline void bora_reader_count(struct bora_stateful_reader *reader,
                                     struct bora_context *context, enum bora_counter_id id,
                                     uint64_t amount)
{
    bora_counter_add(&context->counters[id], amount);
    bora_counter_add(&reader->counters[id - BORA_FIRST_READER_COUNTER], amount);
}

/* A job that waits for a full reader to have room. */
struct bora_stall {
    struct bora_link link;
    struct bora_job *job;
};

void bora_stream_note_lost(struct bora_stream *stream, struct bora_stateful_reader *reader,
                           uint64_t count, struct bora_context *context);

/* Counts and reports a sample over `max_sample_size`. The caller notes the loss. */
void bora_reader_note_too_large(struct bora_stateful_reader *reader,
                                const struct bora_rtps_guid *writer, struct bora_context *context);

/* Offers one sample to the history, and keeps the count of samples lost before the next. A
 * best-effort reader is never BORA_FULL: it loses the sample. */
static inline enum bora_delivery bora_stateful_reader_offer(struct bora_stateful_reader *reader,
                                                            struct bora_stream *stream,
                                                            struct bora_sample *sample,
                                                            struct bora_context *context)
{
    sample->lost = stream->lost;
    enum bora_delivery delivery = BORA_REJECTED;
    if (bora_unlikely(sample->traits & BORA_NOT_UNDERSTOOD))
        bora_reader_count(reader, context, BORA_COUNT_NOT_UNDERSTOOD, 1);
    else if (bora_unlikely(sample->size > reader->max_sample_size) &&
             !(sample->traits & BORA_KEY_ONLY))
        bora_reader_note_too_large(reader, &sample->writer, context);
    else
        delivery = reader->deliver(reader, stream, sample, context);

    if (bora_likely(delivery <= BORA_CONSUMED)) {
        stream->lost = 0;
        return delivery;
    }
    if (delivery == BORA_FULL) {
        bora_reader_count(reader, context, BORA_COUNT_READER_FULL, 1);
        delivery = reader->reliable ? BORA_FULL : BORA_REJECTED;
    }
    if (delivery == BORA_REJECTED)
        bora_stream_note_lost(stream, reader, 1, context);
    return delivery;
}

static inline void bora_stream_caught_up(struct bora_stream *stream,
                                         struct bora_stateful_reader *reader)
{
    if (bora_likely(!stream->behind))
        return;
    stream->behind = false;
    atomic_fetch_sub_explicit(&reader->streams_behind, 1, memory_order_release);
    bora_signal_raise(&reader->statuses->signal);
}

void bora_stateful_reader_stall(struct bora_stateful_reader *reader, struct bora_stall *stall);

/* The history has room again. */
void bora_stateful_reader_resume(struct bora_stateful_reader *reader, struct bora_context *context);
