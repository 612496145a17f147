/* Ethernet, IPv4 and UDP for a port whose device moves raw frames. It does no I/O and reads no
 * clock: a queue gives it frames and the time, and sends what turns up in its backlog.
 *
 * A lane is the stack's state for one queue, and belongs to that queue's thread. */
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
    unsigned feeders; /* other lanes that hand work to this one */
    bool first;       /* lane 0, which runs the services */
    struct bora_backlog backlog;
    struct bora_rx_cache accepted;
    struct bora_tx_cache flows;
    struct bora_slow_ring handover;
};

struct bora_stack {
    struct bora_host host;
    struct bora_slow_path services;
    unsigned lane_count;
    unsigned next_feeder; /* lane 0's */
    struct bora_stack_queue lanes[];
};

struct bora_stack_config {
    uint64_t mac;
    struct bora_subnet subnet;
    uint32_t mtu;
    uint16_t vlan;
    bool device_sums;
    uint64_t seed;
    unsigned lane_count;
    bora_counter *counters[BORA_MAX_QUEUES]; /* each lane's BORA_PORT_COUNTER_COUNT */
};

/* NULL if out of memory. */
struct bora_stack *bora_stack_create(const struct bora_stack_config *config);
void bora_stack_destroy(struct bora_stack *stack);

/* The rest of bora_stack_input(), for a frame that is like none before it. */
bool bora_stack_parse(struct bora_stack_queue *lane, const uint8_t *frame, uint32_t size,
                      bool verified, struct bora_datagram *datagram, bora_time now);

/* Takes a received frame, whose `buffer` and `supply` the caller has put in `datagram`. Returns
 * true if `datagram` is now complete. Otherwise the buffer has been released or passed on.
 * `verified` says that the device has checked a whole UDP packet's checksum. */
static inline bool bora_stack_input(struct bora_stack_queue *lane, const uint8_t *frame,
                                    uint32_t size, bool verified, struct bora_datagram *datagram,
                                    bora_time now)
{
    if (!bora_rx_cache_lookup(&lane->accepted, bora_host_version(lane->host), frame, size, verified,
                              datagram))
        return bora_stack_parse(lane, frame, size, verified, datagram, now);
    bora_counter_add(&lane->counters[BORA_ACCEPT], 1);
    return true;
}

/* When bora_stack_poll() next has work. */
static inline bora_time bora_stack_deadline(const struct bora_stack_queue *lane)
{
    for (unsigned i = 1; i <= lane->feeders; i++)
        if (bora_slow_ring_pending(&lane->stack->lanes[i].handover))
            return BORA_TIME_ZERO;
    return lane->version == bora_host_version(lane->host) ? lane->deadline : BORA_TIME_ZERO;
}

/* Runs timers and at most `room` errands from other lanes. Returns the datagrams they completed. */
unsigned bora_stack_poll(struct bora_stack_queue *lane, struct bora_datagram *datagrams,
                         unsigned room, bora_time now);

/* Writes the headers into the BORA_HEADERS_SIZE bytes before the frame's data, if the lane has them
 * ready. If it returns false, use bora_stack_route(). */
static inline bool bora_stack_output(struct bora_stack_queue *lane, const struct bora_frame *frame)
{
    const struct bora_headers *headers = bora_tx_cache_slot(&lane->flows, frame);
    if (!bora_headers_match(headers, lane->host, frame) ||
        frame->size > lane->host->mtu - BORA_IP_SIZE - BORA_UDP_SIZE)
        return false;
    bora_headers_apply(headers, frame->data, frame->size);
    return true;
}

enum bora_route {
    BORA_ROUTE_READY, /* the headers are written: send it */
    BORA_ROUTE_TAKEN, /* copied to the backlog, or dropped and counted */
    BORA_ROUTE_BUSY,  /* earlier frames for its neighbour are ready in the backlog, and go first */
};

enum bora_route bora_stack_route(struct bora_stack_queue *lane, const struct bora_frame *frame,
                                 bora_time now);
