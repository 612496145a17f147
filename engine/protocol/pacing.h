/* Limits what a writer sends in one turn to what the link has room for and its rate limit allows,
 * so that one writer's burst cannot delay another's sample. For the writer's agent. */
#pragma once

#include "engine/protocol/transmit.h"

struct bora_pacing {
    bool backlogged;      /* the writer could not send all that it had, and so counts as bulk */
    bora_time paid_until; /* under a rate limit, when all that was sent will have been due */
};

/* Gives `send` one turn, and returns its result. */
bool bora_take_turn(struct bora_stateful_writer *writer, bool (*send)(struct bora_turn *turn),
                    struct bora_context *context);

/* For a writer with more to send: schedules its job for when it may go on. */
void bora_take_next_turn(struct bora_stateful_writer *writer, struct bora_context *context);
