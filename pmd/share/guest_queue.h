/* The data path of a via: port. Every queue sends, on a ring of its own to the owner; queue 0
 * receives, from all the owner's rings. */
#pragma once

#include "pmd/net/host.h"
#include "pmd/os/read_section.h"
#include "pmd/shm/link.h"
#include "pmd/shm/rx_pools.h"

/* Control writes, queues read. Queues use the link only inside their sections. */
struct bora_guest_shared {
    _Atomic(struct bora_shm_link *) link; /* NULL while there is no owner */
    _Atomic bool corrupt;  /* a queue sets it and hangs up; relaxed, since the socket orders it */
    struct bora_host host; /* for its UDP ports and groups; the subnet is control's */
};

struct bora_guest_queue {
    alignas(64) struct bora_queue base;
    struct bora_read_section section;
    unsigned index;
    struct bora_guest_shared *shared;
    bora_time trim_at;
    struct bora_pool frames;
    struct bora_rx_pools rx_pools; /* queue 0's */
};

/* Sets up a zeroed queue. `base.fd` becomes an epoll instance; queue 0's must be given the link's
 * socket, edge-triggered. After a failure (negative errno) the queue must still be destroyed. */
int bora_guest_queue_init(struct bora_guest_queue *queue, struct bora_guest_shared *shared,
                          unsigned index);
void bora_guest_queue_destroy(struct bora_guest_queue *queue);
