#include "pmd/net/stack.h"

#include "pmd/os/inlining.h"
#include "pmd/os/memory.h"

#include <sys/param.h>

static size_t stack_size(unsigned lane_count)
{
    return sizeof(struct bora_stack) + lane_count * sizeof(struct bora_stack_queue);
}

struct bora_stack *bora_stack_create(const struct bora_stack_config *config)
{
    struct bora_stack *stack = bora_memory_map(stack_size(config->lane_count));
    if (!stack)
        return NULL;
    stack->host.mac = config->mac;
    stack->host.subnet = config->subnet;
    stack->host.mtu = config->mtu;
    stack->host.vlan = config->vlan;
    stack->host.device_sums = config->device_sums;
    bora_host_changed(&stack->host); /* so that no unused flow has the current version */
    stack->lane_count = config->lane_count;
    int result = 0;
    for (unsigned i = 0; i < config->lane_count && result == 0; i++) {
        struct bora_stack_queue *lane = &stack->lanes[i];
        lane->host = &stack->host;
        lane->stack = stack;
        lane->counters = config->counters[i];
        lane->first = i == 0;
        lane->feeders = lane->first ? config->lane_count - 1 : 0;
        result = bora_backlog_init(&lane->backlog, BORA_ETH_SIZE + config->mtu, lane->counters);
    }
    if (result == 0 && bora_slow_path_init(&stack->services, &stack->host, &stack->lanes[0].backlog,
                                           config->seed) == 0)
        return stack;
    bora_stack_destroy(stack);
    return NULL;
}

void bora_stack_destroy(struct bora_stack *stack)
{
    for (unsigned i = 0; i < stack->lane_count; i++)
        bora_backlog_destroy(&stack->lanes[i].backlog);
    bora_slow_path_destroy(&stack->services);
    bora_memory_unmap(stack, stack_size(stack->lane_count));
}

/* Lane 0 only. Uses up the errand's buffer. */
static bool run_errand(struct bora_stack_queue *lane, const struct bora_slow_request *errand,
                       struct bora_datagram *datagram, bora_time now)
{
    struct bora_slow_path *services = &lane->stack->services;
    bool complete = false;
    if (errand->buffer) {
        complete = bora_slow_path_input(services, &errand->packet, datagram, now);
        bora_buffer_release(errand->buffer);
    } else {
        bora_arp_resolve(&services->arp, errand->packet.to, now);
    }
    bora_time deadline = bora_slow_path_deadline(services);
    lane->deadline = bora_earlier(lane->deadline, deadline);
    return complete;
}

/* For all but whole UDP packets. */
static bool input_other(struct bora_stack_queue *lane, const struct bora_packet *packet,
                        struct bora_datagram *datagram, bora_time now)
{
    struct bora_slow_request errand = {datagram->buffer, *packet};
    if (lane->first)
        return run_errand(lane, &errand, datagram, now);
    bool may_keep = datagram->supply != BORA_SUPPLY_RESERVE;
    if (!may_keep || !bora_slow_ring_post(&lane->handover, &errand)) {
        bora_counter_add(
            &lane->counters[may_keep ? BORA_PORT_RX_HANDOVER_FULL : BORA_PORT_RX_NO_BUFFER], 1);
        bora_buffer_release(errand.buffer);
    }
    return false;
}

BORA_NOINLINE bool bora_stack_parse(struct bora_stack_queue *lane, const uint8_t *frame,
                                    uint32_t size, bool verified, struct bora_datagram *datagram,
                                    bora_time now)
{
    uint32_t version = bora_host_version(lane->host);
    struct bora_packet packet;
    enum bora_port_counter verdict = bora_packet_parse(lane->host, frame, size, &packet);
    if (verdict == BORA_ACCEPT) {
        if (packet.protocol != BORA_PROTOCOL_UDP || packet.fragment) {
            struct bora_packet copy = packet; /* so that `packet` can live in registers */
            return input_other(lane, &copy, datagram, now);
        }
        verdict = bora_packet_accept_udp(lane->host, &packet, verified, datagram);
    }
    bora_counter_add(&lane->counters[verdict], 1);
    if (verdict == BORA_ACCEPT)
        bora_rx_cache_store(&lane->accepted, version, frame, datagram);
    else
        bora_buffer_release(datagram->buffer);
    return verdict == BORA_ACCEPT;
}

static unsigned run_errands(struct bora_stack_queue *lane, struct bora_datagram *datagrams,
                            unsigned room, bora_time now)
{
    struct bora_stack *stack = lane->stack;
    unsigned complete = 0;
    /* One from each feeder in turn, until all are empty. */
    for (unsigned empty = 0; room && empty < lane->feeders;) {
        stack->next_feeder = stack->next_feeder % lane->feeders + 1;
        struct bora_slow_ring *ring = &stack->lanes[stack->next_feeder].handover;
        if (!bora_slow_ring_pending(ring)) {
            empty++;
            continue;
        }
        struct bora_slow_request errand = bora_slow_ring_take(ring);
        complete += run_errand(lane, &errand, &datagrams[complete], now);
        empty = 0;
        room--;
    }
    return complete;
}

static void release_held_frames(struct bora_stack_queue *lane)
{
    struct bora_backlog *backlog = &lane->backlog;
    for (unsigned i = 0; i < backlog->count; i++) {
        if (backlog->frames[i].ready)
            continue;
        uint32_t hop = backlog->frames[i].hop;
        uint64_t mac = bora_arp_lookup(&lane->stack->services.arp, hop, lane->version);
        if (mac)
            bora_backlog_resolve(backlog, hop, mac);
    }
}

BORA_NOINLINE unsigned bora_stack_poll(struct bora_stack_queue *lane,
                                       struct bora_datagram *datagrams, unsigned room,
                                       bora_time now)
{
    struct bora_slow_path *services = &lane->stack->services;
    unsigned complete = run_errands(lane, datagrams, room, now);
    lane->version = bora_host_version(lane->host);
    if (lane->first)
        bora_slow_path_poll(services, now);
    /* Expiry comes first: after a long pause, a late answer must not send stale data. */
    lane->deadline = bora_backlog_expire(&lane->backlog, now);
    release_held_frames(lane);
    if (lane->first) {
        bora_time deadline = bora_slow_path_deadline(services);
        lane->deadline = bora_earlier(lane->deadline, deadline);
    }
    return complete;
}

static enum bora_route drop(struct bora_stack_queue *lane, enum bora_port_counter reason)
{
    bora_counter_add(&lane->counters[reason], 1);
    return BORA_ROUTE_TAKEN;
}

static enum bora_route hold(struct bora_stack_queue *lane, const struct bora_frame *frame,
                            uint32_t hop, bora_time now)
{
    uint8_t *copy = bora_backlog_hold(&lane->backlog, BORA_HEADERS_SIZE + frame->size, hop, now);
    if (copy) {
        struct bora_headers headers;
        bora_headers_build(&headers, lane->host, frame, 0);
        memcpy(copy + BORA_HEADERS_SIZE, frame->data, frame->size);
        bora_headers_apply(&headers, copy + BORA_HEADERS_SIZE, frame->size);
        lane->deadline = bora_earlier(lane->deadline, bora_after(now, BORA_BACKLOG_HOLD_NS));
    }
    struct bora_slow_request errand = {.packet.to = hop};
    if (lane->first)
        run_errand(lane, &errand, NULL, now);
    else if (copy)
        /* If the ring is full the next frame asks again, or this one expires and is counted. */
        bora_slow_ring_post(&lane->handover, &errand);
    return BORA_ROUTE_TAKEN;
}

enum bora_route bora_stack_route(struct bora_stack_queue *lane, const struct bora_frame *frame,
                                 bora_time now)
{
    const struct bora_host *host = lane->host;
    uint32_t version = bora_host_version(host);
    if (frame->size > host->mtu - BORA_IP_SIZE - BORA_UDP_SIZE)
        return drop(lane, BORA_PORT_TX_OVERSIZE);
    if (!bora_host_is_bound(host, frame->from_port))
        return drop(lane, BORA_PORT_TX_NOT_BOUND);
    if (frame->to.ip == host->subnet.ip)
        return drop(lane, BORA_PORT_TX_TO_SELF);

    uint64_t mac = bora_mac_of_group(frame->to.ip);
    if (!bora_ip_is_multicast(frame->to.ip)) {
        uint32_t hop = bora_subnet_next_hop(&host->subnet, frame->to.ip);
        if (!hop)
            return drop(lane, BORA_PORT_TX_NO_ROUTE);
        mac = bora_arp_lookup(&lane->stack->services.arp, hop, version);
        if (!mac)
            return hold(lane, frame, hop, now);
        bora_backlog_expire(&lane->backlog, now);
        if (bora_backlog_count_for(&lane->backlog, hop)) {
            bora_backlog_resolve(&lane->backlog, hop, mac);
            return BORA_ROUTE_BUSY;
        }
    }
    struct bora_headers *headers = bora_tx_cache_slot(&lane->flows, frame);
    bora_headers_build(headers, host, frame, mac);
    headers->version = version;
    bora_headers_apply(headers, frame->data, frame->size);
    return BORA_ROUTE_READY;
}
