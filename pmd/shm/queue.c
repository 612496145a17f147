#include "pmd/shm/queue.h"

#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"
#include "pmd/os/memory.h"
#include "pmd/shm/lending.h"

#include <errno.h>

#define FRAME_COUNT (2 * BORA_BURST)
#define BORROWING_COUNT 1024

/* From one ring in one burst, so that a bulky sender delays no other, and stays in the cache. */
#define BYTES_PER_RING (60 * 1024)

/* A full ring holds its senders back only while its reader is less than this far behind. After
 * that the reader is taken for stopped or too slow, and what does not fit is dropped. */
#define LONGEST_HOLD_BACK (10 * BORA_MILLISECOND)

/* A message that is larger than the ring must outlast its reader's page faults and time slices. It
 * leaves some chunks free, so that nothing else waits that long. */
#define LONGEST_HUGE_HOLD_BACK (100 * BORA_MILLISECOND)
#define CHUNKS_LEFT_FREE 2

#define PAUSE_CHECK_NS (100 * BORA_MICROSECOND)

/* A ring that was read this recently is worth a futex. */
#define ACTIVE_TIME (50 * BORA_MILLISECOND)

static bool is_ignored(const struct bora_neighbour *neighbour)
{
    return atomic_load_explicit(&neighbour->corrupt, memory_order_relaxed) || neighbour->paused;
}

/* UDP port 0 is never open, so other datagrams pay nothing for external buffers. */
static bool accept_datagram(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                            const struct bora_ring_reader *reader, struct bora_datagram *datagram)
{
    if (bora_shm_is_open(queue->shared, datagram->to.port))
        return bora_rx_pools_copy(&queue->rx_pools, datagram, queue->base.counters);
    if (!datagram->to.ip && neighbour->borrower)
        return bora_shm_borrow(queue, neighbour, (unsigned)(reader - neighbour->link.readers),
                               datagram);
    bora_shm_count(queue, BORA_PORT_RX_NOT_BOUND, 1);
    return false;
}

static unsigned drain(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                      struct bora_ring_reader *reader, struct bora_datagram *datagrams,
                      unsigned room)
{
    unsigned received = 0;
    reader->read_at = queue->now;
    for (uint32_t bytes = 0; room > 0 && bytes < BYTES_PER_RING; room--) {
        struct bora_datagram *datagram = &datagrams[received];
        enum bora_ring_result found = bora_ring_peek(reader, datagram);
        if (found != BORA_RING_FOUND) {
            if (found == BORA_RING_CORRUPT)
                bora_shm_mark_corrupt(queue, neighbour);
            break;
        }
        datagram->from.ip = neighbour->ip; /* whatever it says */
        uint32_t size = datagram->size;
        received += accept_datagram(queue, neighbour, reader, datagram);
        bytes += size;
        bora_ring_skip(reader, size);
    }
    return received;
}

static unsigned drain_neighbour(struct bora_shm_queue *queue, struct bora_neighbour *neighbour,
                                struct bora_datagram *datagrams, unsigned room)
{
    unsigned received = 0;
    for (unsigned left = neighbour->link.in.rings; left > 0; left--) {
        struct bora_ring_reader *reader = &neighbour->link.readers[left - 1];
        if (!bora_ring_is_empty(reader) && !is_ignored(neighbour))
            received += drain(queue, neighbour, reader, datagrams + received,
                              left == 1 ? room - received : (room - received) / left);
    }
    return received;
}

static void trim(struct bora_shm_queue *queue)
{
    queue->trim_at = bora_after(queue->now, BORA_TRIM_PERIOD_NS);
    bora_pool_trim(&queue->frames);
    bora_pool_trim(&queue->rx_pools.large);
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        bora_ring_trim(&neighbour->link.writers[queue->index]);
    }
}

/* Only a paused neighbour is worth a wake-up. */
static bora_time deadline(const struct bora_queue *base)
{
    const struct bora_shm_queue *queue = (const struct bora_shm_queue *)base;
    return queue->awaits_regions ? bora_after(queue->now, PAUSE_CHECK_NS) : BORA_NEVER;
}

BORA_NOINLINE static void do_timed_work(struct bora_shm_queue *queue)
{
    bora_read_section_enter(&queue->section);
    bora_shm_return(queue);
    if (queue->awaits_regions)
        bora_shm_await_regions(queue);
    if (bora_reached(queue->now, queue->reclaim_at))
        bora_shm_reclaim(queue);
    if (bora_reached(queue->now, queue->trim_at))
        trim(queue);
    bora_read_section_leave(&queue->section);
    bora_time due = bora_earlier(queue->reclaim_at, queue->trim_at);
    queue->timed_work_at = queue->borrowed || queue->awaits_regions ? BORA_TIME_ZERO : due;
}

static void note_time(struct bora_shm_queue *queue, bora_time now)
{
    queue->now = now;
    if (bora_reached(now, queue->timed_work_at))
        do_timed_work(queue);
}

/* An idle poll reads one cached line of each ring. */
BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      bora_time now)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    unsigned received = 0, used = bora_shm_places_used(queue->shared), place = queue->turn;
    note_time(queue, now);
    bora_read_section_enter(&queue->section);
    for (unsigned i = 0; i < used && received < BORA_BURST; i++, place++) {
        place = place < used ? place : 0;
        struct bora_neighbour *neighbour = bora_shm_place(queue->shared, place);
        if (neighbour)
            received +=
                drain_neighbour(queue, neighbour, datagrams + received, BORA_BURST - received);
    }
    bora_read_section_leave(&queue->section);
    if (received) {
        queue->turn = received == BORA_BURST && place != queue->turn ? place : queue->turn + 1;
        queue->turn = queue->turn < used ? queue->turn : 0;
        bora_shm_count(queue, BORA_PORT_SHM_RX_DATAGRAMS, received);
    }
    return received;
}

/* reserve() is not told the time, and needs it. */
static unsigned receive_nothing(struct bora_queue *base, struct bora_datagram *datagrams,
                                bora_time now)
{
    (void)datagrams;
    note_time((struct bora_shm_queue *)base, now);
    return 0;
}

/* Wake-ups are cleared here, and not on waking, when that would delay a sample. */
static bool prepare_sleep(struct bora_queue *base)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    struct epoll_event events[BORA_BURST];
    int ready = epoll_wait(base->fd, events, BORA_BURST, 0);
    bool empty = true;
    bora_read_section_enter(&queue->section);
    if (queue->borrowed)
        bora_shm_return(queue);
    for (int i = 0; i < ready; i++) {
        struct bora_neighbour *neighbour = bora_shm_find(queue->shared, events[i].data.u32);
        if (neighbour)
            bora_shm_link_clear_wake_ups(&neighbour->link);
    }
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        empty = empty && (is_ignored(neighbour) || bora_shm_link_prepare_sleep(&neighbour->link));
    }
    bora_read_section_leave(&queue->section);
    return empty;
}

static bool is_active(const struct bora_shm_queue *queue, const struct bora_ring_reader *reader)
{
    return bora_elapsed(reader->read_at, queue->now) < ACTIVE_TIME;
}

static bool prepare_futex_sleep(struct bora_queue *base, struct bora_futexes *futexes)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    bool empty = true;
    bora_read_section_enter(&queue->section);
    if (queue->borrowed)
        bora_shm_return(queue);
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        for (unsigned i = 0; i < neighbour->link.in.rings && !is_ignored(neighbour); i++) {
            struct bora_ring_reader *reader = &neighbour->link.readers[i];
            if (is_active(queue, reader) && futexes->count < BORA_MAX_FUTEXES) {
                bora_ring_set_on_futex(reader, true);
                futexes->words[futexes->count++] = &reader->header->notified;
            }
            empty &= bora_ring_prepare_sleep(reader);
        }
    }
    bora_read_section_leave(&queue->section);
    return empty;
}

static void cancel_futex_sleep(struct bora_queue *base)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    bora_read_section_enter(&queue->section);
    BORA_SHM_EACH_NEIGHBOUR(neighbour, queue->shared) {
        for (unsigned i = 0; i < neighbour->link.in.rings; i++)
            if (is_active(queue,
                          &neighbour->link.readers[i])) /* relaxed: it only saves a wake-up */
                atomic_store_explicit(&neighbour->link.readers[i].header->notified, BORA_RING_AWAKE,
                                      memory_order_relaxed);
    }
    bora_read_section_leave(&queue->section);
}

bool bora_shm_may_hold_back(const struct bora_shm_queue *queue, const struct bora_frame *frame,
                            bora_time since)
{
    return bora_is_never(since) ||
           bora_before(queue->now, bora_after(since, frame->huge_message ? LONGEST_HUGE_HOLD_BACK
                                                                         : LONGEST_HOLD_BACK));
}

static bool must_hold_back(struct bora_shm_queue *queue, const struct bora_frame *frame)
{
    uint32_t ip = frame->to.ip;
    unsigned needed =
        queue->reserved[ip % BORA_SHM_PLACES] + 1 + (frame->huge_message ? CHUNKS_LEFT_FREE : 0);
    bora_read_section_enter(&queue->section);
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, ip);
    struct bora_ring_writer *writer = neighbour ? &neighbour->link.writers[queue->index] : NULL;
    bool full = writer && !bora_ring_has_room(writer, needed);
    bora_time since = full ? bora_ring_waiting_since(writer) : BORA_TIME_ZERO;
    bora_read_section_leave(&queue->section);
    return full && bora_shm_may_hold_back(queue, frame, since);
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
                    const struct bora_frame *frame, bool wakes)
{
    struct bora_ring_writer *writer = &neighbour->link.writers[queue->index];
    bool put = bora_ring_put(writer, (struct bora_address){.port = frame->from_port}, frame->to,
                             frame->data, frame->size, queue->now);
    if (put && wakes)
        bora_shm_link_notify(&neighbour->link, writer, queue->now);
    bora_shm_count(queue, put ? BORA_PORT_SHM_TX_DATAGRAMS : BORA_PORT_SHM_RING_FULL, 1);
    if (writer->corrupt)
        bora_shm_mark_corrupt(queue, neighbour);
}

static void send_frame(struct bora_shm_queue *queue, const struct bora_frame *frame)
{
    struct bora_neighbour *neighbour = bora_shm_find(queue->shared, frame->to.ip);
    if (frame->size > BORA_RING_MAX_DATAGRAM) {
        bora_shm_count(queue, BORA_PORT_TX_OVERSIZE, 1);
    } else if (neighbour) {
        send_to(queue, neighbour, frame, true);
    } else if (bora_ip_is_multicast(frame->to.ip)) {
        BORA_SHM_EACH_NEIGHBOUR(each, queue->shared) {
            send_to(queue, each, frame, frame->dscp != BORA_DSCP_LOWER_EFFORT);
        }
    } else {
        bora_shm_count(queue, BORA_PORT_TX_NO_ROUTE, 1);
    }
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned frame_count, bora_time now)
{
    struct bora_shm_queue *queue = (struct bora_shm_queue *)base;
    queue->now = now;
    bora_read_section_enter(&queue->section);
    for (unsigned i = 0; i < frame_count; i++) {
        send_frame(queue, &frames[i]);
        discard(base, &frames[i]);
    }
    bora_read_section_leave(&queue->section);
    return frame_count;
}

int bora_shm_queue_init(struct bora_shm_queue *queue, const struct bora_shm_shared *shared,
                        unsigned index)
{
    static const struct bora_queue_ops both = {receive,
                                               reserve,
                                               send_frames,
                                               discard,
                                               deadline,
                                               prepare_sleep,
                                               bora_shm_send_external,
                                               prepare_futex_sleep,
                                               cancel_futex_sleep};
    static const struct bora_queue_ops send_only = {
        receive_nothing,      reserve,
        send_frames,          discard,
        bora_queue_never_due, .send_external = bora_shm_send_external};
    queue->base.ops = index == 0 ? &both : &send_only;
    queue->base.external_members = 1;
    queue->index = index;
    queue->reclaim_at = BORA_NEVER;
    queue->shared = shared;
    if ((queue->base.fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -errno;
    int result =
        bora_pool_init_partly(&queue->frames, FRAME_COUNT, BORA_RING_MAX_DATAGRAM, 0, BORA_BURST);
    if (result < 0 || index != 0)
        return result;
    result = bora_pool_init_lazy(&queue->borrowings, BORROWING_COUNT,
                                 BORA_MAX_DATAGRAM_WITH_EXTERNAL, BORA_BURST);
    return result < 0 ? result : bora_rx_pools_init(&queue->rx_pools);
}

void bora_shm_queue_destroy(struct bora_shm_queue *queue)
{
    bora_fd_close(queue->base.fd);
    bora_pool_destroy(&queue->frames);
    bora_pool_destroy(&queue->borrowings);
    bora_rx_pools_destroy(&queue->rx_pools);
}
