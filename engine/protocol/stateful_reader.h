/* The RTPS stateful reader (RTPS 2.5, 8.4.12): turns each matched writer's submessages into an
 * ordered stream of samples, and asks for what is missing. Everything here belongs to one agent. */
#pragma once

#include "engine/protocol/former_writers.h"
#include "engine/protocol/reorder.h"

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
    struct bora_source *source; /* what the reader's history knows of the writer */
    uint32_t lost;              /* since the last delivery */
    bool behind;                /* some of what the writer had before the match is still to come */
};

struct bora_stateful_reader {
    /* Set by the owner. */
    enum bora_delivery (*deliver)(struct bora_stateful_reader *reader, struct bora_stream *stream,
                                  struct bora_sample *sample, struct bora_context *context);
    struct bora_heap *heap;
    struct bora_statuses *statuses; /* NULL for a built-in reader */
    const struct bora_origin *origin;
    uint32_t entity;
    uint32_t max_sample_size;
    bool reliable;
    bool builtin;    /* its writers overwrite and withdraw, so a hole is no loss */
    bool calls_user; /* `deliver` runs an inline callback */

    /* Kept here and not in a proxy, so that a writer that never forgot this reader is not shown
     * counts that start again. */
    uint32_t acknack_count;
    uint32_t nack_frag_count;
    bora_counter counters[BORA_READER_COUNTERS]; /* any thread reads */
    struct bora_link stalls;                     /* needs bora_list_init() */
    uint64_t held_bytes;
    struct bora_former_writers former;
    /* Control adds, before it reports the match. The agent's release pairs with a waiter's acquire.
     */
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

/* One reader's knowledge of one matched writer. */
struct bora_writer_proxy {
    struct bora_stateful_reader *reader;
    uint64_t next;    /* all before it has been delivered or given up, and may be acknowledged */
    uint64_t last;    /* the highest sequence known to have been sent whole */
    uint64_t skip_to; /* nothing more will come below this */
    uint64_t parked_until; /* the worker's: where in its parking ring this writer's backlog ends */
    struct bora_reorder held;

    struct bora_stream stream;
    uint64_t heard_at;  /* it last sent data, or asserted its liveliness */
    uint64_t live_from; /* anything missing below it predates the match, and is no loss */
    bool started;       /* something has come from it */
    bool heard_heartbeat;
    bool skips_history;   /* the writer would send old samples that this reader must not have */
    uint64_t history_end; /* the last sample that its first heartbeat named */
    uint16_t vendor;
    unsigned retries;
    uint64_t asked_until; /* the end of the last ACKNACK's window */
    struct bora_last_count heartbeat;
    struct bora_rtps_guid guid;
    struct bora_address address;
    int64_t *credit;        /* see bora_target */
    uint64_t skipped_at;    /* when it last gave up on something written since the match */
    uint64_t withheld_from; /* if not 0, nothing from here on is acknowledged yet */
    struct bora_job reply;
    struct bora_timer retry;
    struct bora_stall stall;
};

/* Any thread, before the agent sees the proxy. It then accepts data at once. */
void bora_writer_proxy_init(struct bora_writer_proxy *proxy, struct bora_stateful_reader *reader,
                            const struct bora_rtps_guid *guid, uint16_t vendor);

/* Says where replies go, and greets a writer that has not been heard from. */
void bora_writer_proxy_locate(struct bora_writer_proxy *proxy, struct bora_address address,
                              struct bora_context *context);

/* Frees what the proxy holds, and its memory may then go. If the writer `may_return`, the reader
 * remembers how far it had got. */
void bora_writer_proxy_detach(struct bora_writer_proxy *proxy, bool may_return,
                              struct bora_context *context);

/* Forgets all that has been received, and asks the writer for it again. */
void bora_writer_proxy_rewind(struct bora_writer_proxy *proxy, struct bora_context *context);

/* What a submessage came in. */
struct bora_carrier {
    struct bora_buffer *buffer; /* NULL if it cannot be kept */
    int64_t source_time;
    uint64_t time;
};

/* Acts on a submessage from the writer. False if the heap was short: nothing of it was taken, and
 * it can be offered again. */
bool bora_writer_proxy_receive(struct bora_writer_proxy *proxy,
                               const struct bora_submessage *submessage,
                               const struct bora_carrier *carrier, struct bora_context *context);

/* The same for a DATA. */
bool bora_writer_proxy_receive_data(struct bora_writer_proxy *proxy, const struct bora_data *data,
                                    const struct bora_carrier *carrier,
                                    struct bora_context *context);

/* Offers one sample to the history, and keeps the count of samples lost before the next. A
 * best-effort reader is never BORA_FULL: it loses the sample. */
enum bora_delivery bora_stateful_reader_offer(struct bora_stateful_reader *reader,
                                              struct bora_stream *stream,
                                              struct bora_sample *sample,
                                              struct bora_context *context);

void bora_stream_note_lost(struct bora_stream *stream, struct bora_stateful_reader *reader,
                           uint64_t count, struct bora_context *context);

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
