/* The part of the shm fuzzer's script that is about external buffers. The neighbour offers regions
 * and sends descriptors that may be anything, and returns what it may never have had. */
#pragma once

#include "pmd/shm/queue.h"

struct step {
    uint8_t action;
    uint8_t where; /* which ring, and which chunk or word */
    uint16_t amount;
    uint32_t value;
};

/* Gives a neighbour that has just been linked up its books. */
void lending_begin(struct bora_shm_queue *queue, struct bora_neighbour *neighbour);

/* `writer` is the neighbour's own, for the ring that the step names. */
void lending_act(const struct step *step, struct bora_ring_writer *writer, uint16_t udp_port,
                 bora_time now);

/* Takes over a received datagram that has an external buffer. */
void lending_keep(struct bora_buffer *buffer);

/* Checks that everything comes back, exactly once. */
void lending_end(void);
