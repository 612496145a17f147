/* What a reader knows of one matched writer: the WriterProxy of RTPS 2.5, 8.4.10.4. It acts on
 * received DATA, DATA_FRAG, HEARTBEAT and GAP, delivers samples in order, and asks for what is
 * missing. It belongs to its reader's agent. */
#pragma once

#include "engine/protocol/periodicity.h"
#include "engine/protocol/reorder.h"
#include "engine/protocol/stateful_reader.h"

struct bora_writer_proxy {
    struct bora_stateful_reader *reader;
    uint64_t next;    /* all before it has been delivered or given up, and may be acknowledged */
    uint64_t last;    /* the highest sequence known to have been sent whole */
    uint64_t skip_to; /* nothing more will come below this */
    uint64_t parked_until; /* the worker's: where in its parking ring this writer's backlog ends */
    bora_time prefetch_added_at; /* likewise */
    struct bora_reorder held;

    struct bora_stream stream;
    bora_time heard_at; /* it last sent data, or asserted its liveliness */
    uint64_t live_from; /* anything missing below it predates the match, and is no loss */
    struct bora_rtps_guid guid;
    bool started; /* something has come from it */
    bool heard_heartbeat;
    bool skips_history; /* the writer would send old samples that this reader must not have */
    bool detects_late_samples;
    bool wants_heartbeat;
    struct bora_periodicity periodicity;
    struct bora_timer overdue; /* for the next sample of a periodic writer */

    uint64_t history_end;     /* the last sample that its first heartbeat named */
    bool gap_since_heartbeat; /* a change that replaced the missing one may lie beyond `last` */
    uint32_t vendor_traits;
    unsigned retries;
    uint64_t asked_until; /* the end of the last ACKNACK's window */
    struct bora_last_count heartbeat;
    struct bora_destination destination;
    int64_t *credit;        /* see bora_target */
    bora_time skipped_at;   /* when it last gave up on something written since the match */
    uint64_t withheld_from; /* if not 0, nothing from here on is acknowledged yet */
    struct bora_job reply;
    struct bora_timer retry;
    struct bora_stall stall;
};

/* Any thread, before the agent sees the proxy. It then accepts data at once. */
void bora_writer_proxy_init(struct bora_writer_proxy *proxy, struct bora_stateful_reader *reader,
                            const struct bora_rtps_guid *guid, uint32_t vendor_traits);

static inline bool bora_writer_proxy_is_caught_up(const struct bora_writer_proxy *proxy)
{
    return proxy->heard_heartbeat && proxy->next > proxy->last;
}

/* Has the next reply, which goes at once, ask for a heartbeat. */
void bora_writer_proxy_ask_for_heartbeat(struct bora_writer_proxy *proxy,
                                         struct bora_context *context);

/* Says where replies go, and sends a pre-emptive ACKNACK to a writer not yet heard from. */
void bora_writer_proxy_locate(struct bora_writer_proxy *proxy, struct bora_destination destination,
                              struct bora_context *context);

/* Frees what the proxy holds, and its memory may then go. If the writer `may_return`, the reader
 * remembers how far it had got. */
void bora_writer_proxy_detach(struct bora_writer_proxy *proxy, bool may_return,
                              struct bora_context *context);

/* Forgets all that has been received, and asks the writer for it again. */
void bora_writer_proxy_rewind(struct bora_writer_proxy *proxy, struct bora_context *context);

/* How and when a submessage was received. */
struct bora_reception {
    struct bora_buffer *buffer; /* NULL if it cannot be kept */
    bora_wall_time source_time;
    bora_time time;
};

/* Acts on a submessage from the writer. False if the heap was short: nothing of it was taken, and
 * it can be offered again. */
bool bora_writer_proxy_receive(struct bora_writer_proxy *proxy,
                               const struct bora_submessage *submessage,
                               const struct bora_reception *reception,
                               struct bora_context *context);

/* The same for a DATA. */
bool bora_writer_proxy_receive_data(struct bora_writer_proxy *proxy, const struct bora_data *data,
                                    const struct bora_reception *reception,
                                    struct bora_context *context);

/* Whether nothing is held, missing or lost. A DATA numbered `next` then needs only to be described,
 * admitted and noted as delivered, and leaves the proxy in step. */
static inline bool bora_writer_proxy_is_in_step(const struct bora_writer_proxy *proxy)
{
    return proxy->started && !proxy->held.first && proxy->last < proxy->next &&
           proxy->skip_to <= proxy->next && !proxy->stream.lost && !proxy->stream.behind;
}

void bora_writer_proxy_describe(struct bora_writer_proxy *proxy, const struct bora_data *data,
                                const struct bora_reception *reception, struct bora_sample *sample);
void bora_writer_proxy_note_delivered(struct bora_writer_proxy *proxy, bora_wall_time source_time,
                                      struct bora_context *context);
