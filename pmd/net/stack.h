/* Ethernet, IPv4 and UDP for a port whose device moves raw frames. It does no I/O and reads no
 * clock: a queue gives it frames and the time, and sends what turns up in its backlog.
 *
 * A bora_stack_queue is the stack's state for one queue, and belongs to that queue's thread. */
#pragma once

#include "pmd/net/headers.h"
#include "pmd/net/rx_cache.h"
#include "pmd/net/slow_path.h"
#include "pmd/net/slow_ring.h"

struct bora_stack_queue {
    struct bora_host *host;
    struct bora_stack *stack;
    bora_counter *counters;
    bora_time deadline;
    uint32_t version; /* the host's, as last acted on */
    unsigned senders; /* how many other queues send it slow-path requests */
    bool first;       /* queue 0, which runs the slow path */
    struct bora_backlog backlog;
    struct bora_rx_cache rx_cache;
    struct bora_tx_cache tx_cache;
    struct bora_slow_ring slow_ring;
};

struct bora_stack {
    struct bora_host host;
    struct bora_slow_path slow_path;
    unsigned queue_count;
    unsigned next_sender; /* queue 0's */
    struct bora_stack_queue queues[];
};

struct bora_stack_config {
    uint64_t mac;
    struct bora_subnet subnet;
    uint32_t mtu;
    uint16_t vlan;
    bool device_sums;
    uint64_t seed;
    unsigned queue_count;
    bora_counter *counters[BORA_MAX_QUEUES]; /* each queue's BORA_PORT_COUNTER_COUNT */
};

/* NULL if out of memory. */
struct bora_stack *bora_stack_create(const struct bora_stack_config *config);
void bora_stack_destroy(struct bora_stack *stack);

/* The rest of bora_stack_input(), for a frame that misses the cache. */
bool bora_stack_parse(struct bora_stack_queue *queue, const uint8_t *frame, uint32_t size,
                      bool verified, struct bora_datagram *datagram, bora_time now);

/* Takes a received frame, whose `buffer` and `supply` the caller has put in `datagram`. Returns
 * true if `datagram` is now complete. Otherwise the buffer has been released or passed on.
 * `verified` says that the device has checked a whole UDP packet's checksum. */
static inline bool bora_stack_input(struct bora_stack_queue *queue, const uint8_t *frame,
                                    uint32_t size, bool verified, struct bora_datagram *datagram,
                                    bora_time now)
{
    if (!bora_rx_cache_lookup(&queue->rx_cache, bora_host_version(queue->host), frame, size,
                              verified, datagram))
        return bora_stack_parse(queue, frame, size, verified, datagram, now);
    bora_counter_add(&queue->counters[BORA_ACCEPT], 1);
    return true;
}

/* When bora_stack_poll() next has work. */
static inline bora_time bora_stack_deadline(const struct bora_stack_queue *queue)
{
    for (unsigned i = 1; i <= queue->senders; i++)
        if (bora_slow_ring_pending(&queue->stack->queues[i].slow_ring))
            return BORA_TIME_ZERO;
    return queue->version == bora_host_version(queue->host) ? queue->deadline : BORA_TIME_ZERO;
}

/* Runs timers and at most `room` requests from other queues. Returns the datagrams they completed.
 */
unsigned bora_stack_poll(struct bora_stack_queue *queue, struct bora_datagram *datagrams,
                         unsigned room, bora_time now);

/* Writes the headers into the BORA_HEADERS_SIZE bytes before the frame's data, if the queue has
 * them ready. If it returns false, use bora_stack_route(). */
static inline bool bora_stack_output(struct bora_stack_queue *queue, const struct bora_frame *frame)
{
    const struct bora_headers *headers = bora_tx_cache_slot(&queue->tx_cache, frame);
    if (!bora_headers_match(headers, queue->host, frame) ||
        frame->size > queue->host->mtu - BORA_IP_SIZE - BORA_UDP_SIZE)
        return false;
    bora_headers_apply(headers, frame->data, frame->size);
    return true;
}

enum bora_route {
    BORA_ROUTE_READY, /* the headers are written: send it */
    BORA_ROUTE_TAKEN, /* copied to the backlog, or dropped and counted */
    BORA_ROUTE_BUSY,  /* earlier frames for its neighbour are ready in the backlog, and go first */
};

enum bora_route bora_stack_route(struct bora_stack_queue *queue, const struct bora_frame *frame,
                                 bora_time now);
