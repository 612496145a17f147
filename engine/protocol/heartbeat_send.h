/* When a writer sends HEARTBEATs: at the end of some batches, and to a reader that has gone quiet,
 * on a timer that follows that reader's round trip. For the writer's agent. */
#pragma once

#include "engine/protocol/periodicity.h"
#include "engine/protocol/reader_proxy.h"

struct bora_heartbeats {
    uint32_t count;
    bool ack_can_wait;   /* the last batch needs no prompt acknowledgement */
    bool acks_requested; /* one is wanted for what is still to be sent */
    struct bora_periodicity periodicity;
    bora_time batch_at;
    uint64_t sequence; /* the writer's `last` and `weight` when a batch last had a heartbeat */
    uint64_t weight;
    uint64_t timed_sequence; /* a heartbeat whose answers measure the round trip */
    bora_time timed_at;
    bora_duration probe_delay; /* of the nearest reader */
    struct bora_timer probe;   /* fires bora_heartbeat_probe() */
};

/* As a batch starts, says whether it is to end with a heartbeat. Call the other once it is sent. */
bool bora_heartbeat_is_due(struct bora_stateful_writer *writer, const struct bora_context *context);
void bora_heartbeat_note_batch(struct bora_stateful_writer *writer, struct bora_context *context);

/* Each is false if the port is full. */
bool bora_heartbeat_end_batch(struct bora_turn *turn, struct bora_target target);
bool bora_heartbeat_send_to(struct bora_turn *turn, struct bora_reader_proxy *proxy);

/* Has the reader sent a heartbeat of its own, after any repairs. */
void bora_heartbeat_request(struct bora_reader_proxy *proxy, struct bora_context *context);
void bora_heartbeat_probe(struct bora_timer *timer, struct bora_context *context);

/* Finds the slowest reader again, after a proxy has acknowledged, come or gone. */
void bora_stateful_writer_update_acknowledged(struct bora_stateful_writer *writer,
                                              struct bora_context *context);
