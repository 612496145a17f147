/* The data path of a shared port in its owner: a queue of the port itself, and a switch. Every
 * queue passes what it receives to the guests that want it, on a ring of its own to each. Queue 0
 * also reads all the guests' rings, and sends for them. No queue ever waits for a guest. */
#pragma once

#include "pmd/os/read_section.h"
#include "pmd/port/tx_buffer.h"
#include "pmd/share/owner_bindings.h"
#include "pmd/share/protocol.h"
#include "pmd/shm/link.h"
#include "pmd/shm/rx_pools.h"

/* What queues know of a guest. */
struct bora_guest_rings {
    _Atomic bool corrupt; /* a queue sets it and hangs up; relaxed, since the socket orders it */
    unsigned next_ring;   /* queue 0's: the one to be read first */
    struct bora_shm_link link;
};

static inline bool bora_guest_is_corrupt(const struct bora_guest_rings *guest)
{
    return atomic_load_explicit(&guest->corrupt, memory_order_relaxed);
}

/* Control writes, queues read. Queues use guests only inside their sections. */
struct bora_owner_shared {
    _Atomic uint64_t present; /* the slots in `guests` that queues may use */
    _Atomic uint32_t
        ip; /* this and the next are the port's; relaxed, as they guard no other data */
    _Atomic uint32_t max_datagram;
    struct bora_guest_rings *guests[BORA_SHARE_SLOTS];
    struct bora_owner_bindings bindings;
};

struct bora_owner_queue {
    alignas(64) struct bora_queue base;
    struct bora_queue *inner;
    const struct bora_owner_shared *shared;
    struct bora_read_section section;
    unsigned index;
    uint64_t present;  /* as of entering the section */
    uint64_t given_to; /* the guests that may need waking before it is left */
    bora_time polled_at;
    bora_time trim_at;
    bora_time busy_at; /* when a poll last did something for a guest */

    /* Queue 0's. */
    bool guests_first;
    unsigned turn;                  /* the slot to be read first */
    struct bora_tx_buffer outgoing; /* guests' datagrams, a burst at most */
    struct bora_rx_pools rx_pools;

    uint8_t copy[BORA_SHARE_MAX_DATAGRAM];
};

/* Sets up a zeroed queue. Queue 0's `base.fd` becomes an epoll instance, which must be given each
 * guest's link socket, edge-triggered, with its slot as the data. After a failure (negative errno)
 * the queue must still be destroyed, and that before the inner port is closed. */
int bora_owner_queue_init(struct bora_owner_queue *queue, const struct bora_owner_shared *shared,
                          struct bora_queue *inner, unsigned index);
void bora_owner_queue_destroy(struct bora_owner_queue *queue);
