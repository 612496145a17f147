/* The queue that control sends on. It passes datagrams to worker 0, so that a port's queue keeps
 * one thread. It also sends a frame that was not reserved, of any size that the port takes, if its
 * `handle` is NULL. Control only. */
#pragma once

#include "engine/base/mailbox.h"
#include "engine/base/record_ring.h"
#include "engine/protocol/destination.h"

#define BORA_CONTROL_DATAGRAM BORA_ETHERNET_DATAGRAM

struct bora_control_queue {
    struct bora_queue queue;
    struct bora_record_ring *ring; /* of bora_frame, each followed by its bytes */
    struct bora_mailbox *worker;
    uint32_t in_use; /* frames, as bits */
    uint8_t frames[BORA_BURST][BORA_CONTROL_DATAGRAM];
};

void bora_control_queue_init(struct bora_control_queue *control, struct bora_record_ring *ring,
                             struct bora_mailbox *worker);
