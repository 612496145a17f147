#include "pmd/net/stack.h"

#include "pmd/os/inlining.h"
#include "pmd/os/memory.h"

static size_t stack_size(unsigned queue_count)
{
    return sizeof(struct bora_stack) + queue_count * sizeof(struct bora_stack_queue);
}

struct bora_stack *bora_stack_create(const struct bora_stack_config *config)
{
    struct bora_stack *stack = bora_memory_map(stack_size(config->queue_count));
    if (!stack)
        return NULL;
    stack->host.mac = config->mac;
    stack->host.subnet = config->subnet;
    stack->host.mtu = config->mtu;
    stack->host.vlan = config->vlan;
    stack->host.device_sums = config->device_sums;
    bora_host_changed(&stack->host); /* so that no unused flow has the current version */
    stack->queue_count = config->queue_count;
    int result = 0;
    for (unsigned i = 0; i < config->queue_count && result == 0; i++) {
        struct bora_stack_queue *queue = &stack->queues[i];
        queue->host = &stack->host;
        queue->stack = stack;
        queue->counters = config->counters[i];
        queue->first = i == 0;
        queue->senders = queue->first ? config->queue_count - 1 : 0;
        result = bora_backlog_init(&queue->backlog, BORA_ETH_SIZE + config->mtu, queue->counters);
    }
    if (result == 0 && bora_slow_path_init(&stack->slow_path, &stack->host,
                                           &stack->queues[0].backlog, config->seed) == 0)
        return stack;
    bora_stack_destroy(stack);
    return NULL;
}

void bora_stack_destroy(struct bora_stack *stack)
{
    for (unsigned i = 0; i < stack->queue_count; i++)
        bora_backlog_destroy(&stack->queues[i].backlog);
    bora_slow_path_destroy(&stack->slow_path);
    bora_memory_unmap(stack, stack_size(stack->queue_count));
}

/* Queue 0 only. Releases the request's buffer. */
static bool run_request(struct bora_stack_queue *queue, const struct bora_slow_request *request,
                        struct bora_datagram *datagram, bora_time now)
{
    struct bora_slow_path *slow_path = &queue->stack->slow_path;
    bool complete = false;
    if (request->buffer) {
        complete = bora_slow_path_input(slow_path, &request->packet, datagram, now);
        bora_buffer_release(request->buffer);
    } else {
        bora_arp_resolve(&slow_path->arp, request->packet.to, now);
    }
    queue->deadline = bora_earlier(queue->deadline, bora_slow_path_deadline(slow_path));
    return complete;
}

/* For all but whole UDP packets. */
static bool input_other(struct bora_stack_queue *queue, const struct bora_packet *packet,
                        struct bora_datagram *datagram, bora_time now)
{
    struct bora_slow_request request = {datagram->buffer, *packet};
    if (queue->first)
        return run_request(queue, &request, datagram, now);
    bool may_keep = datagram->supply != BORA_SUPPLY_RESERVE;
    if (!may_keep || !bora_slow_ring_post(&queue->slow_ring, &request)) {
        bora_counter_add(
            &queue->counters[may_keep ? BORA_PORT_RX_HANDOVER_FULL : BORA_PORT_RX_NO_BUFFER], 1);
        bora_buffer_release(request.buffer);
    }
    return false;
}

BORA_NOINLINE bool bora_stack_parse(struct bora_stack_queue *queue, const uint8_t *frame,
                                    uint32_t size, bool verified, struct bora_datagram *datagram,
                                    bora_time now)
{
    uint32_t version = bora_host_version(queue->host);
    struct bora_packet packet;
    enum bora_port_counter verdict = bora_packet_parse(queue->host, frame, size, &packet);
    if (verdict == BORA_ACCEPT) {
        if (packet.protocol != BORA_PROTOCOL_UDP || packet.fragment) {
            struct bora_packet copy = packet; /* so that `packet` can live in registers */
            return input_other(queue, &copy, datagram, now);
        }
        verdict = bora_packet_accept_udp(queue->host, &packet, verified, datagram);
    }
    bora_counter_add(&queue->counters[verdict], 1);
    if (verdict == BORA_ACCEPT)
        bora_rx_cache_store(&queue->rx_cache, version, frame, datagram);
    else
        bora_buffer_release(datagram->buffer);
    return verdict == BORA_ACCEPT;
}

static unsigned run_requests(struct bora_stack_queue *queue, struct bora_datagram *datagrams,
                             unsigned room, bora_time now)
{
    struct bora_stack *stack = queue->stack;
    unsigned complete = 0;
    /* One request from each other queue's ring in turn, until all are empty. */
    for (unsigned empty = 0; room && empty < queue->senders;) {
        stack->next_sender = stack->next_sender % queue->senders + 1;
        struct bora_slow_ring *ring = &stack->queues[stack->next_sender].slow_ring;
        if (!bora_slow_ring_pending(ring)) {
            empty++;
            continue;
        }
        struct bora_slow_request request = bora_slow_ring_take(ring);
        complete += run_request(queue, &request, &datagrams[complete], now);
        empty = 0;
        room--;
    }
    return complete;
}

static void release_held_frames(struct bora_stack_queue *queue)
{
    struct bora_backlog *backlog = &queue->backlog;
    for (unsigned i = 0; i < backlog->count; i++) {
        if (backlog->frames[i].ready)
            continue;
        uint32_t hop = backlog->frames[i].hop;
        uint64_t mac = bora_arp_lookup(&queue->stack->slow_path.arp, hop, queue->version);
        if (mac)
            bora_backlog_resolve(backlog, hop, mac);
    }
}

BORA_NOINLINE unsigned bora_stack_poll(struct bora_stack_queue *queue,
                                       struct bora_datagram *datagrams, unsigned room,
                                       bora_time now)
{
    struct bora_slow_path *slow_path = &queue->stack->slow_path;
    unsigned complete = run_requests(queue, datagrams, room, now);
    queue->version = bora_host_version(queue->host);
    if (queue->first)
        bora_slow_path_poll(slow_path, now);
    /* Expiry comes first: after a long pause, a late answer must not send stale data. */
    queue->deadline = bora_backlog_expire(&queue->backlog, now);
    release_held_frames(queue);
    if (queue->first)
        queue->deadline = bora_earlier(queue->deadline, bora_slow_path_deadline(slow_path));
    return complete;
}

static enum bora_route drop(struct bora_stack_queue *queue, enum bora_port_counter reason)
{
    bora_counter_add(&queue->counters[reason], 1);
    return BORA_ROUTE_TAKEN;
}

static enum bora_route hold(struct bora_stack_queue *queue, const struct bora_frame *frame,
                            uint32_t hop, bora_time now)
{
    uint8_t *copy = bora_backlog_hold(&queue->backlog, BORA_HEADERS_SIZE + frame->size, hop, now);
    if (copy) {
        struct bora_headers headers;
        bora_headers_build(&headers, queue->host, frame, 0);
        memcpy(copy + BORA_HEADERS_SIZE, frame->data, frame->size);
        bora_headers_apply(&headers, copy + BORA_HEADERS_SIZE, frame->size);
        queue->deadline = bora_earlier(queue->deadline, bora_after(now, BORA_BACKLOG_HOLD_NS));
    }
    struct bora_slow_request request = {.packet.to = hop};
    if (queue->first)
        run_request(queue, &request, NULL, now);
    else if (copy)
        /* If the ring is full the next frame asks again, or this one expires and is counted. */
        bora_slow_ring_post(&queue->slow_ring, &request);
    return BORA_ROUTE_TAKEN;
}

enum bora_route bora_stack_route(struct bora_stack_queue *queue, const struct bora_frame *frame,
                                 bora_time now)
{
    const struct bora_host *host = queue->host;
    uint32_t version = bora_host_version(host);
    if (frame->size > host->mtu - BORA_IP_SIZE - BORA_UDP_SIZE)
        return drop(queue, BORA_PORT_TX_OVERSIZE);
    if (!bora_host_is_bound(host, frame->from_port))
        return drop(queue, BORA_PORT_TX_NOT_BOUND);
    if (frame->to.ip == host->subnet.ip)
        return drop(queue, BORA_PORT_TX_TO_SELF);

    uint64_t mac = bora_mac_of_group(frame->to.ip);
    if (!bora_ip_is_multicast(frame->to.ip)) {
        uint32_t hop = bora_subnet_next_hop(&host->subnet, frame->to.ip);
        if (!hop)
            return drop(queue, BORA_PORT_TX_NO_ROUTE);
        mac = bora_arp_lookup(&queue->stack->slow_path.arp, hop, version);
        if (!mac)
            return hold(queue, frame, hop, now);
        bora_backlog_expire(&queue->backlog, now);
        if (bora_backlog_count_for(&queue->backlog, hop)) {
            bora_backlog_resolve(&queue->backlog, hop, mac);
            return BORA_ROUTE_BUSY;
        }
    }
    struct bora_headers *headers = bora_tx_cache_slot(&queue->tx_cache, frame);
    bora_headers_build(headers, host, frame, mac);
    headers->version = version;
    bora_headers_apply(headers, frame->data, frame->size);
    return BORA_ROUTE_READY;
}
