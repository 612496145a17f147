/* The data path of the shm port. Every queue sends, on a ring of its own to each neighbour; queue 0
 * receives, from all the rings. */
#pragma once

#include "pmd/os/read_section.h"
#include "pmd/shm/borrower.h"
#include "pmd/shm/lender.h"
#include "pmd/shm/link.h"
#include "pmd/shm/rx_pools.h"

#define BORA_SHM_PLACES 256

struct bora_neighbour {
    /* In 0.0.0.0/8, where no host is. The last byte is its place, and the rest tells it from those
     * that had the place before. 0 until it is up. */
    uint32_t ip;
    _Atomic bool corrupt; /* a queue sets it and hangs up; relaxed, since the socket orders it */
    bool paused;          /* queue 0 leaves its rings alone for now, and alone uses this */
    struct bora_shm_link link;
    /* Both are NULL unless the link has a socket for regions. */
    struct bora_lender *lenders; /* one for each queue */
    struct bora_borrower *borrower;

    /* Control's. */
    struct bora_neighbour *next;
    uint32_t name;
    bool agreed;
    bora_time ends_at; /* 0 until it has hung up */
};

/* Control writes, queues read. Queues use neighbours only inside their sections. */
struct bora_shm_shared {
    _Atomic unsigned places_used; /* relaxed: a stale count misses only what is just coming up */
    _Atomic(struct bora_neighbour *) places[BORA_SHM_PLACES];
    _Atomic uint64_t open[(UINT16_MAX + 1) / 64]; /* UDP ports, as bits; relaxed */
};

struct bora_shm_queue {
    struct bora_queue base;
    struct bora_read_section section;
    unsigned index;
    unsigned turn; /* the place to be read first */
    const struct bora_shm_shared *shared;
    bora_time now;
    bora_time timed_work_at; /* the sooner of the next two, or at once while anything is borrowed */
    bora_time reclaim_at;
    bora_time trim_at;
    unsigned borrowed;                 /* datagrams with external buffers that are out */
    bool awaits_regions;               /* some borrower may have `awaited` */
    bool has_unpublished;              /* some tickets have yet to be published */
    uint8_t reserved[BORA_SHM_PLACES]; /* frames that are out, by place */
    struct bora_pool frames;
    struct bora_rx_pools rx_pools; /* queue 0's */
    /* Queue 0's too. Datagrams with external buffers have a pool of their own, so that they can be
     * kept however many others are. They come back to it by way of `released`. */
    struct bora_pool borrowings;
    struct bora_buffer_returns released;
};

/* Sets up a zeroed queue. `base.fd` becomes an epoll instance; queue 0's must be given each
 * neighbour's socket, edge-triggered, with its address as the data. After a failure (negative
 * errno) the queue must still be destroyed. */
int bora_shm_queue_init(struct bora_shm_queue *queue, const struct bora_shm_shared *shared,
                        unsigned index);
void bora_shm_queue_destroy(struct bora_shm_queue *queue);

static inline unsigned bora_shm_places_used(const struct bora_shm_shared *shared)
{
    return atomic_load_explicit(&shared->places_used, memory_order_relaxed);
}

static inline struct bora_neighbour *bora_shm_place(const struct bora_shm_shared *shared,
                                                    unsigned place)
{
    /* Pairs with the release in publish(). */
    return atomic_load_explicit(&shared->places[place], memory_order_acquire);
}

/* Runs the statement that follows for each neighbour that is up. */
#define BORA_SHM_EACH_NEIGHBOUR(neighbour, shared)                                              \
    for (unsigned place_ = 0, used_ = bora_shm_places_used(shared); place_ < used_; place_++)   \
        for (struct bora_neighbour * (neighbour) = bora_shm_place(shared, place_); (neighbour); \
             (neighbour) = NULL)

/* NULL if it has gone. */
static inline struct bora_neighbour *bora_shm_find(const struct bora_shm_shared *shared,
                                                   uint32_t ip)
{
    struct bora_neighbour *neighbour = bora_shm_place(shared, ip % BORA_SHM_PLACES);
    return neighbour && neighbour->ip == ip ? neighbour : NULL;
}

/* The rest is for the queue's own parts. */

static inline void bora_shm_count(struct bora_shm_queue *queue, enum bora_port_counter counter,
                                  uint64_t amount)
{
    bora_counter_add(&queue->base.counters[counter], amount);
}

static inline void bora_shm_mark_corrupt(struct bora_shm_queue *queue,
                                         struct bora_neighbour *neighbour)
{
    bora_shm_link_mark_corrupt(&neighbour->link, &neighbour->corrupt, queue->base.counters);
}

/* Whether a frame is still worth holding back for a reader that has been behind `since` then. */
bool bora_shm_may_hold_back(const struct bora_shm_queue *queue, const struct bora_frame *frame,
                            bora_time since);

static inline bool bora_shm_is_open(const struct bora_shm_shared *shared, uint16_t udp_port)
{
    uint64_t word = atomic_load_explicit(&shared->open[udp_port / 64], memory_order_relaxed);
    return word >> udp_port % 64 & 1;
}
