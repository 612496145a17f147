/* Takes datagrams from a udp: port's sockets. Queue 0's thread. */
#pragma once

#include "pmd/udp/queue.h"

/* Gives the queue's slots their first buffers. */
void bora_udp_receive_prepare(struct bora_udp_queue *queue);

/* These have the contracts of receive() and deadline() in struct bora_queue_ops. */
unsigned bora_udp_receive(struct bora_queue *base, struct bora_datagram *datagrams, bora_time now);
bora_time bora_udp_receive_deadline(const struct bora_queue *base);
