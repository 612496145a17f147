#include "engine/monitor/tap.h"

#include "pmd/port/ip6.h"

enum {
    START = 1,
    STOP = 2
};

static struct bora_tap *tap_of(struct bora_queue *queue)
{
    return BORA_CONTAINER(queue->ops, struct bora_tap, ops);
}

static struct in6_addr widen(const struct bora_tap *tap, uint32_t ip, bool is_ip6)
{
    struct in6_addr address = {.s6_addr32 = {0, 0, htonl(0xffff), htonl(ip)}};
    if (is_ip6)
        bora_ip6_destination(tap->ip6, ip, &address);
    return address;
}

/* Adds a record that is not yet published. NULL if the ring is full. */
static struct bora_capture_record *add_record(struct bora_tap *tap, enum bora_record_kind kind,
                                              bora_wall_time time, struct bora_address from,
                                              struct bora_address to, const uint8_t *data,
                                              uint32_t size)
{
    uint32_t kept = (uint32_t)bora_min(size, tap->snap_length);
    struct bora_capture_record *record = bora_record_ring_add(tap->ring, sizeof *record + kept);
    if (!record)
        return NULL;
    bool is_ip6 = tap->ip6 && bora_ip_is_ip6_host(from.ip);
    *record = (struct bora_capture_record){.time = time,
                                           .size = kept,
                                           .datagram_size = size,
                                           .from_ip = widen(tap, from.ip, is_ip6),
                                           .to_ip = widen(tap, to.ip, is_ip6),
                                           .from_port = from.port,
                                           .to_port = to.port,
                                           .kind = kind,
                                           .member = to.member,
                                           .worker = (uint16_t)tap->worker->index};
    memcpy(record + 1, data, kept);
    return record;
}

/* Called for each datagram that was received, or that the port accepted for sending. */
static void count_datagram(struct bora_tap *tap, struct bora_capture_record *record)
{
    if (record) {
        record->dropped = tap->dropped;
        tap->dropped = 0;
    } else {
        tap->dropped++;
        bora_count(&tap->worker->context, BORA_COUNT_CAPTURE_FULL);
    }
}

static unsigned receive(struct bora_queue *queue, struct bora_datagram *datagrams, bora_time now)
{
    struct bora_tap *tap = tap_of(queue);
    unsigned count = tap->port_ops->receive(queue, datagrams, now);
    if (!count)
        return 0;
    bora_wall_time time = bora_wall_now();
    for (const struct bora_datagram *datagram = datagrams; datagram < datagrams + count; datagram++)
        count_datagram(tap, add_record(tap, BORA_RECORD_RECEIVED, time, datagram->from,
                                       datagram->to, datagram->data, datagram->size));
    bora_record_ring_publish(tap->ring);
    return count;
}

/* A frame cannot be read once the port has it, and one that is refused will be offered again. So
 * all are copied first, and the records of those refused are taken back. */
static unsigned send_frames(struct bora_queue *queue, const struct bora_frame *frames,
                            unsigned count, bora_time now)
{
    struct bora_tap *tap = tap_of(queue);
    struct bora_capture_record *records[BORA_BURST];
    uint64_t marks[BORA_BURST];
    bora_wall_time time = bora_wall_now();
    for (unsigned i = 0; i < count; i++) {
        const struct bora_frame *frame = &frames[i];
        const _Atomic uint32_t *own_ip =
            &tap->worker->context.tx.link->links[frame->to.member].own_ip;
        struct bora_address from = {atomic_load_explicit(own_ip, memory_order_relaxed),
                                    frame->from_port};
        marks[i] = tap->ring->written;
        records[i] =
            add_record(tap, BORA_RECORD_SENT, time, from, frame->to, frame->data, frame->size);
    }
    unsigned sent = tap->port_ops->send(queue, frames, count, now);
    for (unsigned i = 0; i < bora_min(sent, count); i++)
        count_datagram(tap, records[i]);
    if (sent < count)
        tap->ring->written = marks[sent];
    bora_record_ring_publish(tap->ring);
    return sent;
}

void bora_tap_remove(struct bora_tap *tap)
{
    if (tap->port_ops)
        tap->worker->queue->ops = tap->port_ops;
    tap->port_ops = NULL;
    /* Hands the tap to the acquire in bora_tap_is_removed(), after which it may be freed. */
    atomic_store_explicit(&tap->removed, true, memory_order_release);
}

static void obey(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)context;
    struct bora_tap *tap = BORA_CONTAINER(task, struct bora_tap, task);
    if (orders & STOP) {
        bora_tap_remove(tap);
        return;
    }
    struct bora_queue *queue = tap->worker->queue;
    tap->port_ops = queue->ops;
    tap->ops = *queue->ops;
    tap->ops.receive = receive;
    tap->ops.send = send_frames;
    tap->ops.send_external = NULL; /* so that large samples are in the capture too */
    queue->ops = &tap->ops;
}

struct bora_tap *bora_tap_start(struct bora_worker *worker, struct bora_port *port,
                                size_t ring_size, uint32_t snap_length)
{
    struct bora_tap *tap = bora_allocate(sizeof *tap);
    if (!tap || !(tap->ring = bora_record_ring_create(ring_size))) {
        free(tap);
        return NULL;
    }
    tap->worker = worker;
    tap->snap_length = snap_length;
    tap->ip6 = port->ip6;
    tap->task.run = obey;
    bora_mailbox_post(&worker->home.mailbox, &tap->task, START);
    return tap;
}

void bora_tap_stop(struct bora_tap *tap)
{
    bora_mailbox_post(&tap->worker->home.mailbox, &tap->task, STOP);
}

void bora_tap_free(struct bora_tap *tap)
{
    free(tap->ring);
    free(tap);
}
