/* The data path of a via: port. Every queue sends, on a ring of its own to the owner; queue 0
 * receives, from all the owner's rings. */
#pragma once

#include "pmd/net/host.h"
#include "pmd/section.h"
#include "pmd/shm/intake.h"
#include "pmd/shm/link.h"

/* Control writes, queues read. Queues use the link only inside their sections. */
struct bora_guest_shared {
    _Atomic(struct bora_shm_link *) link; /* NULL while there is no owner */
    _Atomic bool corrupt; /* a queue sets it and hangs up; relaxed, since the socket orders it */
    uint32_t max_datagram;
    struct bora_host host; /* for its subnet, UDP ports and groups */
};

struct bora_guest_queue {
    alignas(64) struct bora_queue base;
    struct bora_section section;
    unsigned index;
    struct bora_guest_shared *shared;
    struct bora_pool frames;
    struct bora_intake intake; /* queue 0's */
};

/* Sets up a zeroed queue. `base.fd` becomes an epoll instance; queue 0's must be given the link's
 * socket, edge-triggered. After a failure (negative errno) the queue must still be destroyed. */
int bora_guest_queue_init(struct bora_guest_queue *queue, struct bora_guest_shared *shared,
                          unsigned index);
void bora_guest_queue_destroy(struct bora_guest_queue *queue);

/* Whether the guest has bound the address's UDP port, or joined its group there. */
static inline bool bora_guest_wants(const struct bora_guest_shared *shared, struct bora_address to)
{
    return bora_ip_is_multicast(to.ip)
               ? bora_set_find(&shared->host.joins, bora_host_join_key(to)) >= 0
               : bora_host_is_bound(&shared->host, to.port);
}
