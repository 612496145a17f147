/* The group sequence numbers of a publisher with GROUP presentation (RTPS 2.5, 8.7.5), and what
 * each of its writers says of them in HEARTBEAT and GAP. */
#pragma once

#include "engine/protocol/change.h"

#include <stdatomic.h>

struct bora_stateful_writer;

/* Shared by all the publisher's writers. Any thread. */
struct bora_group_sequence {
    _Atomic uint64_t last;       /* its partner is bora_group_member.numbering */
    _Atomic uint32_t writer_set; /* relaxed: the group's lock orders it for markers */
};

/* One writer's part. */
struct bora_group_member {
    struct bora_group_sequence *shared; /* constant; NULL if the writer is in no such publisher */
    /* Whether the agent has been handed a change that it has not yet added. Constant. */
    bool (*has_waiting)(struct bora_stateful_writer *writer);
    /* Set by a writing thread from before it takes a number until it has handed over the change.
     * Sequentially consistent, like `last`: an agent that sees the number, and then sees this
     * clear, also sees the change. */
    _Atomic bool numbering;
    uint64_t newest; /* the agent's: the number of the last change that it added */
};

/* The rest is for the writer's agent. */

/* A number up to which the writer has added all the changes that it will ever have. */
uint64_t bora_group_progress(struct bora_stateful_writer *writer);

void bora_group_describe_heartbeat(struct bora_stateful_writer *writer,
                                   struct bora_heartbeat *heartbeat);
void bora_group_describe_gap(struct bora_stateful_writer *writer, struct bora_gap *gap);
