/* The part of an shm queue that sends and receives external buffers. */
#pragma once

#include "pmd/shm/queue.h"

/* The queue's operation of that name. */
enum bora_external_send bora_shm_send_external(struct bora_queue *base,
                                               const struct bora_frame *frame,
                                               const struct bora_external_buffer *external,
                                               bora_time now);

/* The rest is called inside the queue's section. */

/* Turns a record that starts with a descriptor into a datagram. False, and counted, if it is
 * dropped. */
bool bora_shm_borrow(struct bora_shm_queue *queue, struct bora_neighbour *neighbour, unsigned ring,
                     struct bora_datagram *datagram);

/* Gives back the external buffers whose datagrams have been released. */
void bora_shm_return(struct bora_shm_queue *queue);

/* Releases what neighbours have given back. */
void bora_shm_reclaim(struct bora_shm_queue *queue);

/* While `awaits_regions`. The engine sets aside a writer's datagrams until control has mapped its
 * region. Before that could use up the buffers, the neighbour is paused, and its ring holds them.
 */
void bora_shm_await_regions(struct bora_shm_queue *queue);
