/* Walks through the history those readers that cannot ask for what they lack: local readers always,
 * and best-effort late joiners until they have caught up. For the writer's agent. */
#pragma once

#include "engine/protocol/transmit.h"

struct bora_replay {
    struct bora_link link; /* in the writer's `replays` */
    uint64_t next;         /* the first sequence number that the reader has not been given */
};

/* False if the turn ended first. */
bool bora_replay_history(struct bora_turn *turn);
