/* The simulated port. Each datagram is an allocation of its exact size, so that ASan sees any read
 * past its end or after its release. */
#include "tests/sim/network.h"

#include "tests/support/check.h"

#define RECEIVE_RING 2048
#define TRANSMIT_RING (1024 * 1500) /* bytes */
#define MAINTAIN_PERIOD (10 * BORA_MILLISECOND)

struct packet {
    struct bora_buffer buffer;
    struct bora_timer timer;
    struct bora_link link;
    struct sim_host *host;
    struct bora_address from, to;
    size_t size;
    uint8_t data[];
};

static struct sim_queue *queue_of(struct bora_queue *queue)
{
    return BORA_CONTAINER(queue, struct sim_queue, queue);
}

static struct sim_host *host_of(struct bora_port *port)
{
    return BORA_CONTAINER(port, struct sim_host, port);
}

static struct bora_address *find_binding(struct sim_host *host, struct bora_address address)
{
    for (unsigned i = 0; i < host->binding_count; i++)
        if (host->bindings[i].ip == address.ip && host->bindings[i].port == address.port)
            return &host->bindings[i];
    return NULL;
}

static bool listens(struct sim_host *host, struct bora_address to)
{
    if (bora_ip_is_multicast(to.ip))
        return host->sim->multicast &&
               (!host->sim->only_discovery_multicast || to.port % 250 == 150) &&
               find_binding(host, to);
    return (to.ip == host->port.ip || to.ip == host->second_ip) && to.ip != host->dead_ip &&
           find_binding(host, (struct bora_address){0, to.port});
}

static struct packet *make_packet(struct sim_host *host, struct bora_address from,
                                  struct bora_address to, const void *bytes, size_t size)
{
    struct packet *packet = malloc(sizeof *packet + size);
    CHECK(packet);
    *packet = (struct packet){.host = host, .from = from, .to = to, .size = size};
    memcpy(packet->data, bytes, size);
    return packet;
}

/* A dropped submessage becomes padding. */
static void apply_filter(struct sim_host *from, struct packet *packet)
{
    struct sim *sim = from->sim;
    struct bora_parser parser;
    struct bora_envelope envelope;
    struct bora_submessage submessage;
    struct sim_crossing crossing = {from,        packet->host, bora_ip_is_multicast(packet->to.ip),
                                    &submessage, NULL,         packet->size};
    enum bora_parse_result result =
        bora_parse_header(&parser, &envelope, packet->data, packet->size);
    while (result == BORA_PARSED &&
           (result = bora_parse_next(&parser, &envelope, &submessage)) == BORA_PARSED) {
        crossing.bytes = packet->data + (parser.current - packet->data);
        if (sim->filter(&crossing, sim->filter_argument))
            crossing.bytes[0] = BORA_PAD;
    }
    CHECK(result == BORA_PARSE_END, "an engine sent a malformed message");
}

static bool is_too_large(const struct sim_host *from, const struct sim_host *to, uint32_t size)
{
    uint32_t path_mtu = from->path_mtu[to->index];
    return size > to->port.max_datagram || (path_mtu && size > path_mtu);
}

static void launch(struct sim_host *from, struct sim_host *to, const struct bora_frame *frame,
                   bora_time leaves_at)
{
    struct sim *sim = from->sim;
    if (!to || !listens(to, frame->to) || from->unreachable[to->index] ||
        is_too_large(from, to, frame->size) || sim_chance(sim, sim->faults.loss))
        return;
    for (int copies = 1 + sim_chance(sim, sim->faults.duplication); copies > 0; copies--) {
        struct packet *packet =
            make_packet(to, (struct bora_address){from->port.ip, frame->from_port}, frame->to,
                        frame->data, frame->size);
        if (sim->filter)
            apply_filter(from, packet);
        /* No two land at the same instant, so that only jitter reorders them. */
        bora_time at =
            bora_later(bora_after(leaves_at, sim->delay), bora_after(from->last_landing, 1));
        from->last_landing = at;
        bora_timer_set(&sim->in_flight, &packet->timer,
                       bora_after(at, sim_below(sim, sim->faults.jitter + 1)));
    }
}

static void land(struct packet *packet)
{
    struct sim_host *host = packet->host;
    struct sim_queue *queue = &host->queues[sim_below(host->sim, host->port.queue_count)];
    if (host->unplugged || !listens(host, packet->to) || queue->arrived_count >= RECEIVE_RING) {
        free(packet);
        return;
    }
    bora_list_append(&queue->arrived, &packet->link);
    queue->arrived_count++;
}

static struct packet *next_in_flight(struct sim *sim, bora_time until)
{
    struct bora_timer *timer = sim->in_flight.first;
    if (!timer || bora_before(until, timer->at))
        return NULL;
    bora_timer_cancel(&sim->in_flight, timer);
    return BORA_CONTAINER(timer, struct packet, timer);
}

void sim_port_land(struct sim *sim)
{
    for (struct packet *packet; (packet = next_in_flight(sim, sim->clock.now));)
        land(packet);
}

void sim_port_drop_in_flight(struct sim *sim)
{
    for (struct packet *packet; (packet = next_in_flight(sim, BORA_NEVER));)
        free(packet);
}

void sim_inject(struct sim_host *host, uint32_t from_ip, uint16_t to_port, const void *bytes,
                size_t size)
{
    land(make_packet(host, (struct bora_address){from_ip, 7410},
                     (struct bora_address){host->port.ip, to_port}, bytes, size));
}

static void collect(struct sim_queue *queue)
{
    for (struct bora_buffer *buffer = bora_buffer_collect(&queue->returns), *next; buffer;
         buffer = next) {
        next = buffer->next;
        free(BORA_CONTAINER(buffer, struct packet, buffer));
        queue->buffers_out--;
    }
}

static enum bora_supply supply(const struct sim_queue *queue)
{
    if (queue->buffers_out <= queue->host->buffers / 2)
        return BORA_SUPPLY_PLENTY;
    return queue->buffers_out <= queue->host->buffers * 3 / 4 ? BORA_SUPPLY_SCARCE
                                                              : BORA_SUPPLY_RESERVE;
}

static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams, bora_time now)
{
    (void)now;
    struct sim_queue *queue = queue_of(base);
    collect(queue);
    unsigned count = 0;
    BORA_LIST_EACH(struct packet, packet, &queue->arrived, link) {
        if (count == BORA_BURST || queue->buffers_out == queue->host->buffers)
            break;
        bora_unlink(&packet->link);
        queue->arrived_count--;
        queue->buffers_out++;
        packet->buffer = (struct bora_buffer){.references = 1, .home = &queue->returns};
        datagrams[count++] =
            (struct bora_datagram){&packet->buffer, packet->data, (uint32_t)packet->size,
                                   supply(queue),   packet->from, packet->to};
        queue->host->last_buffer = packet->data;
        queue->host->last_buffer_size = packet->size;
    }
    return count;
}

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    frame->handle = frame->data = malloc(queue_of(base)->host->port.max_datagram);
    queue_of(base)->frames_out++;
    return frame->data != NULL;
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    queue_of(base)->frames_out--;
    free(frame->handle);
}

static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                            unsigned count, bora_time now)
{
    struct sim_host *host = queue_of(base)->host;
    for (unsigned i = 0; i < count; i++) {
        host->link_busy_until = bora_later(host->link_busy_until, now);
        if (host->bytes_per_second) {
            if (bora_elapsed(now, host->link_busy_until) >
                TRANSMIT_RING * BORA_SECOND / (int64_t)host->bytes_per_second)
                return i;
            host->link_busy_until =
                bora_after(host->link_busy_until,
                           (frames[i].size + 66) * BORA_SECOND / host->bytes_per_second);
        }
        CHECK(frames[i].size <= host->port.max_datagram,
              "a datagram of %u bytes would need IP fragments", frames[i].size);
        host->longest_queue =
            bora_longer(host->longest_queue, bora_elapsed(now, host->link_busy_until));
        if (!bora_ip_is_multicast(frames[i].to.ip) &&
            frames[i].to.ip - (host->port.ip - host->index) >= host->sim->host_count)
            host->stray_bytes += frames[i].size;
        host->datagrams_sent++;
        host->bytes_sent += frames[i].size;
        for (unsigned to = 0; !host->unplugged && to < host->sim->host_count; to++)
            launch(host, host->is_spare ? host->sim->hosts[to]->spare : host->sim->hosts[to],
                   &frames[i], host->link_busy_until);
        discard(base, &frames[i]);
    }
    return count;
}

static bora_time deadline(const struct bora_queue *base)
{
    (void)base;
    return BORA_NEVER;
}

static int join(struct bora_port *port, struct bora_address address, struct bora_error *error)
{
    (void)error;
    struct sim_host *host = host_of(port);
    CHECK(host->binding_count < SIM_MAX_BINDINGS);
    host->bindings[host->binding_count++] = address;
    return 0;
}

static void leave(struct bora_port *port, struct bora_address address)
{
    struct sim_host *host = host_of(port);
    struct bora_address *binding = find_binding(host, address);
    CHECK(binding);
    *binding = host->bindings[--host->binding_count];
}

static int bind_port(struct bora_port *port, uint16_t udp_port, struct bora_error *error)
{
    struct bora_address address = {0, udp_port};
    return find_binding(host_of(port), address) ? bora_fail(error, -EADDRINUSE, "in use")
                                                : join(port, address, error);
}

static void unbind_port(struct bora_port *port, uint16_t udp_port)
{
    leave(port, (struct bora_address){0, udp_port});
}

static enum bora_reach reach(const struct bora_port *port, uint32_t ip)
{
    return ip >> 8 == port->ip >> 8 ? BORA_REACH_ON_LINK : BORA_REACH_NONE;
}

static bora_time maintain(struct bora_port *port, bora_time now)
{
    bool moves = host_of(port)->next_ip && host_of(port)->next_ip != port->ip;
    port->ip = moves ? host_of(port)->next_ip : port->ip;
    port->link_ups += (moves || !port->link_up) && !host_of(port)->unplugged;
    port->link_up = !host_of(port)->unplugged;
    port->bits_per_second = host_of(port)->hides_speed ? 0 : 8 * host_of(port)->bytes_per_second;
    return bora_after(now, MAINTAIN_PERIOD - now.ns % MAINTAIN_PERIOD);
}

static void close_port(struct bora_port *port)
{
    struct sim_host *host = host_of(port);
    for (unsigned i = 0; i < port->queue_count; i++) {
        struct sim_queue *queue = &host->queues[i];
        collect(queue);
        BORA_LIST_EACH(struct packet, packet, &queue->arrived, link) {
            free(packet);
        }
        CHECK(queue->buffers_out == 0, "%u receive buffers leaked", queue->buffers_out);
        CHECK(queue->frames_out == 0, "%u frames leaked", queue->frames_out);
    }
    CHECK(host->binding_count == 0, "a UDP port or group was not given up");
}

void sim_port_init(struct sim_host *host, unsigned queue_count, uint32_t max_datagram)
{
    static const struct bora_queue_ops queue_ops = {.receive = receive,
                                                    .reserve = reserve,
                                                    .send = send_frames,
                                                    .discard = discard,
                                                    .deadline = deadline};
    static const struct bora_port_ops port_ops = {.bind = bind_port,
                                                  .unbind = unbind_port,
                                                  .join = join,
                                                  .leave = leave,
                                                  .reach = reach,
                                                  .maintain = maintain,
                                                  .close = close_port};
    host->port = (struct bora_port){.ops = &port_ops,
                                    .maintain_fd = -1,
                                    .name = "sim",
                                    .ip = (host->is_spare ? 0xc6336401 : 0xc0000201) + host->index,
                                    .max_datagram = max_datagram,
                                    .multicast = true,
                                    .queue_count = queue_count};
    if (host->is_spare)
        strcpy(host->port.name, "spare");
    for (unsigned i = 0; i < queue_count; i++) {
        host->queues[i] = (struct sim_queue){.queue = {.ops = &queue_ops, .fd = -1}, .host = host};
        bora_list_init(&host->queues[i].arrived);
        host->port.queues[i] = &host->queues[i].queue;
    }
}
