/* Gives a udp: port's frames to the kernel. A queue's thread, inside its section. */
#pragma once

#include "pmd/udp/queue.h"

/* Sends some leading frames, or drops and counts them. Returns how many it took: 0 if the socket is
 * full. */
unsigned bora_udp_send(struct bora_udp_queue *queue, const struct bora_frame *frames,
                       unsigned count);
