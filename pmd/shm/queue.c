#include "pmd/shm/queue.h"

#include "pmd/hot.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#define FRAME_COUNT (2 * BORA_BURST)

/* From one ring in one burst, so that a bulky sender delays no other, and stays in the cache. */
#define BYTES_PER_RING (60 * 1024)

/* A full ring holds its senders back only while its reader is less than this far behind. After
 * that the reader is taken for stopped or too slow, and what does not fit is dropped. */
#define PATIENCE_NS 10000000

/* A message that is larger than the ring must outlast its reader's page faults and time slices. It
 * leaves some chunks free, so that nothing else waits that long. */
#define LONG_PATIENCE_NS 100000000
#define CHUNKS_LEFT_FREE 2

static void count(struct bora_shm_queue *queue, enum bora_port_counter counter, uint64_t amount)
{
    bora_counter_add(&queue->base.counters[counter], amount);
}

static unsigned places_used(const struct bora_shm_queue *queue)
{
    return atomic_load_explicit(&queue->shared->places_used, memory_order_relaxed);
}

static bool is_corrupt(const struct bora_neighbour *neighbour)
{
    return atomic_load_explicit(&neighbour->corrupt, memory_order_relaxed);
}

static void condemn(struct bora_shm_queue *queue, struct bora_neighbour *neighbour)
{
    bora_shm_link_condemn(&neighbour->link, &neighbour->corrupt, queue->base.counters);
}

static bool is_open(const struct bora_shm_shared *shared, uint16_t udp_port)
{
    return atomic_load_explicit(&shared->open[udp_port / 64], memory_order_relaxed) >>
               udp_port % 64 &
           1;
}

static bool copy_out(struct bora_shm_queue *queue, struct bora_datagram *datagram)
{
    if (!is_open(queue->shared, datagram->to.port)) {
        count(queue, BORA_PORT_RX_NOT_BOUND, 1);
        return false;
    }
    return bora_intake_copy(&queue->intake, datagram, queue->base.counters);
}

static unsigned drain(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                      struct bora_ring_reader *reader, struct bora_datagram *datagrams,
                      unsigned room)
{
    unsigned received = 0;
    for (uint32_t bytes = 0; room > 0 && bytes < BYTES_PER_RING; room--) {
        struct bora_datagram *datagram = &datagrams[received];
        enum bora_ring_news news = bora_ring_peek(reader, datagram);
        if (news != BORA_RING_FOUND) {
            if (news == BORA_RING_CORRUPT)
                condemn(queue, neighbour);
            break;
        }
        datagram->from.ip = neighbour->ip; /* whatever it says */
        received += copy_out(queue, datagram);
        bytes += datagram->size;
        bora_ring_skip(reader, datagram->size);
    }
    return received;
}

static unsigned drain_neighbour(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                                struct bora_datagram *datagrams, unsigned room)
{
    unsigned received = 0;
    for (unsigned left = neighbour->link.in.rings; left > 0; left--) {
        struct bora_ring_reader *reader = &neighbour->link.readers[left - 1];
        if (!bora_ring_is_empty(reader) && !is_corrupt(neighbour))
            received += drain(queue, neighbour, reader, datagrams + received,
                              left == 1 ? room - received : (room - received) / left);
    }
    return received;
}

/* An idle poll reads one cached line of each ring. */
BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      uint64_t now)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    unsigned received = 0, used = places_used(queue), place = queue->turn;
    queue->now = now;
    bora_section_enter(&queue->section);
    for (unsigned i = 0; i < used && received < BORA_BURST; i++, place++) {
        place = place < used ? place : 0;
        struct bora_neighbour *neighbour = bora_shm_place(queue->shared, place);
        if (neighbour)
            received +=
                drain_neighbour(queue, neighbour, datagrams + received, BORA_BURST - received);
    }
    bora_section_leave(&queue->section);
    if (received) {
        queue->turn = received == BORA_BURST && place != queue->turn ? place : queue->turn + 1;
        queue->turn = queue->turn < used ? queue->turn : 0;
        count(queue, BORA_PORT_SHM_RX_DATAGRAMS, received);
    }
    return received;
}

/* reserve() is not told the time, and needs it. */
static unsigned note_time(struct bora_queue *base, struct bora_datagram *datagrams, uint64_t now)
{
    (void)datagrams;
    ((struct bora_shm_queue *)base)->now = now;
    return 0;
}

/* Wake-ups are used up here, and not on waking, when a sample is waiting. */
static bool doze(struct bora_queue *base)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    struct epoll_event events[BORA_BURST];
    int ready = epoll_wait(base->fd, events, BORA_BURST, 0);
    bool empty = true;
    bora_section_enter(&queue->section);
    for (int i = 0; i < ready; i++) {
        struct bora_neighbour *neighbour = bora_shm_find(queue->shared, events[i].data.u32);
        if (neighbour)
            bora_shm_link_woken(&neighbour->link);
    }
    for (unsigned place = 0, used = places_used(queue); empty && place < used; place++) {
        struct bora_neighbour *neighbour = bora_shm_place(queue->shared, place);
        empty = !neighbour || is_corrupt(neighbour) || bora_shm_link_doze(&neighbour->link);
    }
    bora_section_leave(&queue->section);
    return empty;
}

static bool must_hold_back(struct bora_shm_queue *queue, const struct bora_frame *frame)
{
    uint32_t ip = frame->to.ip;
    unsigned needed =
        queue->reserved[ip % BORA_SHM_PLACES] + 1 + (frame->patient ? CHUNKS_LEFT_FREE : 0);
    bora_section_enter(&queue->section);
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, ip);
    struct bora_ring_writer *writer = neighbour ? &neighbour->link.writers[queue->index] : NULL;
    bool full = writer && !bora_ring_has_room(writer, needed);
    uint64_t since = full ? bora_ring_waiting_since(writer) : 0;
    bora_section_leave(&queue->section);
    return full && (since == BORA_NEVER ||
                    queue->now < since + (frame->patient ? LONG_PATIENCE_NS : PATIENCE_NS));
}

/* A datagram is built in private memory, so that the lines which its reader polls move only once.
 * Refusing here and never in send() keeps one full ring from holding up the others. */
BORA_HOT_PATH static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    struct bora_buffer *buffer =
        must_hold_back(queue, frame) ? NULL : bora_pool_take(&queue->frames);
    if (!buffer)
        return false;
    queue->reserved[frame->to.ip % BORA_SHM_PLACES]++;
    frame->handle = buffer;
    frame->data = bora_pool_bytes(buffer);
    return true;
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    queue->reserved[frame->to.ip % BORA_SHM_PLACES]--;
    bora_pool_put(&queue->frames, frame->handle);
}

static void send_to(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                    const struct bora_frame *frame)
{
    struct bora_ring_writer *writer = &neighbour->link.writers[queue->index];
    bool put = bora_ring_put(writer, (struct bora_address){.port = frame->from_port}, frame->to,
                             frame->data, frame->size, queue->now);
    if (put && bora_ring_must_wake(writer))
        bora_shm_link_wake(&neighbour->link);
    count(queue, put ? BORA_PORT_SHM_TX_DATAGRAMS : BORA_PORT_SHM_RING_FULL, 1);
    if (writer->corrupt)
        condemn(queue, neighbour);
}

static void send_frame(struct bora_shm_queue *queue, const struct bora_frame *frame)
{
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, frame->to.ip);
    if (frame->size > BORA_RING_MAX_DATAGRAM) {
        count(queue, BORA_PORT_TX_OVERSIZE, 1);
    } else if (neighbour) {
        send_to(queue, neighbour, frame);
    } else if (bora_ip_is_multicast(frame->to.ip)) {
        for (unsigned place = 0, used = places_used(queue); place < used; place++)
            if ((neighbour = bora_shm_place(queue->shared, place)))
                send_to(queue, neighbour, frame);
    } else {
        count(queue, BORA_PORT_TX_NO_ROUTE, 1);
    }
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned frame_count, uint64_t now)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    queue->now = now;
    bora_section_enter(&queue->section);
    for (unsigned i = 0; i < frame_count; i++) {
        send_frame(queue, &frames[i]);
        discard(base, &frames[i]);
    }
    bora_section_leave(&queue->section);
    return frame_count;
}

int bora_shm_queue_init(struct bora_shm_queue *queue, const struct bora_shm_shared *shared,
                        unsigned index)
{
    static const struct bora_queue_ops both = {
        receive, reserve, send_frames, discard, bora_queue_never_due, doze};
    static const struct bora_queue_ops send_only = {note_time, reserve, send_frames, discard,
                                                    bora_queue_never_due};
    queue->base.ops = index == 0 ? &both : &send_only;
    queue->index = index;
    queue->shared = shared;
    if ((queue->base.fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -errno;
    int result = bora_pool_init_sparse(&queue->frames, FRAME_COUNT, BORA_RING_MAX_DATAGRAM, 0);
    return result == 0 && index == 0 ? bora_intake_init(&queue->intake) : result;
}

void bora_shm_queue_destroy(struct bora_shm_queue *queue)
{
    if (queue->base.fd >= 0)
        close(queue->base.fd);
    bora_pool_destroy(&queue->frames);
    bora_intake_destroy(&queue->intake);
}
