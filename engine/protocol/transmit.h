/* Turns changes into submessages, in fragments where they do not fit a datagram. */
#pragma once

#include "engine/protocol/context.h"
#include "engine/protocol/writer_history.h"

/* One turn of a writer: it ends when its bytes have been sent, or when the port is full. */
struct bora_turn {
    struct bora_context *context;
    struct bora_stateful_writer *writer; /* NULL for a stateless one */
    uint32_t entity;
    int64_t bytes;
    int64_t bytes_left;
};

/* A change goes out in this many pieces, numbered from 1: one DATA, or its fragments. */
uint32_t bora_piece_count(const struct bora_turn *turn, const struct bora_change *change);

/* Each of these is false if the turn ended first, and can then be called again to go on. */
bool bora_transmit_piece(struct bora_turn *turn, const struct bora_target *target,
                         const struct bora_change *change, uint32_t number);
bool bora_transmit_change(struct bora_turn *turn, const struct bora_target *target,
                          const struct bora_change *change, uint32_t *pieces_sent);

/* The same for `*next` and all that follow it, as many to a datagram as fit. */
bool bora_transmit_changes(struct bora_turn *turn, const struct bora_target *target,
                           struct bora_change **next, uint32_t *pieces_sent);

/* Any other submessage, whatever is left of the turn. Fills in the entity ids. */
bool bora_transmit(struct bora_turn *turn, const struct bora_target *target,
                   struct bora_submessage *submessage);
