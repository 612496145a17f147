#include "pmd/share/owner_queue.h"

#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"
#include "pmd/os/memory.h"
#include "pmd/share/prefetch.h"

#include <errno.h>

#define OWNER BORA_SLOT_BIT(BORA_OWNER_SLOT)
#define SHORTEST_SLEEP_NS (20 * BORA_MICROSECOND)

static uint32_t own_ip(const struct bora_owner_shared *shared)
{
    return atomic_load_explicit(&shared->ip, memory_order_relaxed);
}

static unsigned first_of(uint64_t slots)
{
    return (unsigned)__builtin_ctzll(slots);
}

static void enter(struct bora_owner_queue *queue)
{
    bora_read_section_enter(&queue->section);
    /* Pairs with the release in admit(). */
    queue->present = atomic_load_explicit(&queue->shared->present, memory_order_acquire);
}

/* Waking takes a system call, so it waits until every guest has been given its datagrams. */
static void leave(struct bora_owner_queue *queue)
{
    for (; queue->given_to; queue->given_to &= queue->given_to - 1) {
        struct bora_shm_link *link = &queue->shared->guests[first_of(queue->given_to)]->link;
        if (bora_ring_must_wake(&link->writers[queue->index]))
            bora_shm_link_wake(link);
    }
    bora_read_section_leave(&queue->section);
}

static void mark_corrupt(struct bora_owner_queue *queue, struct bora_guest_rings *guest)
{
    bora_shm_link_mark_corrupt(&guest->link, &guest->corrupt, queue->base.counters);
}

static void give(struct bora_owner_queue *queue, uint64_t slots,
                 const struct bora_datagram *datagram, bora_time now)
{
    slots &= queue->present;
    queue->given_to |= slots;
    for (; slots; slots &= slots - 1) {
        struct bora_guest_rings *guest = queue->shared->guests[first_of(slots)];
        struct bora_ring_writer *writer = &guest->link.writers[queue->index];
        bool put = bora_ring_put(writer, datagram->from, datagram->to, datagram->data,
                                 datagram->size, now);
        bora_queue_count(&queue->base, put ? BORA_PORT_SHARE_TO_GUESTS : BORA_PORT_SHARE_GUEST_FULL,
                         1);
        if (writer->corrupt)
            mark_corrupt(queue, guest);
    }
}

/* The users of this port that a datagram which one of them sends is for. */
static uint64_t local_receivers(const struct bora_owner_shared *shared, struct bora_address to,
                                uint64_t sender)
{
    if (bora_ip_is_multicast(to.ip))
        return bora_owner_bindings_receivers(&shared->bindings, to) & ~sender;
    return to.ip == own_ip(shared) ? bora_owner_bindings_holder(&shared->bindings, to.port) : 0;
}

/* From the wire. */

/* Leaves the owner's own datagrams at the front, and returns how many. */
BORA_NOINLINE BORA_HOT_PATH static unsigned distribute(struct bora_owner_queue *queue,
                                                       struct bora_datagram *datagrams,
                                                       unsigned total, bora_time now)
{
    unsigned kept = 0;
    enter(queue);
    for (unsigned i = 0; i < total; i++) {
        uint64_t slots = bora_owner_bindings_receivers(&queue->shared->bindings, datagrams[i].to);
        give(queue, slots, &datagrams[i], now);
        if (slots & OWNER)
            datagrams[kept++] = datagrams[i];
        else
            bora_buffer_release(datagrams[i].buffer);
        if (!(slots & (queue->present | OWNER)))
            bora_queue_count(&queue->base, BORA_PORT_RX_NOT_BOUND, 1);
    }
    leave(queue);
    queue->busy_at = kept < total ? now : queue->busy_at;
    return kept;
}

static unsigned receive_from_wire(struct bora_owner_queue *queue, struct bora_datagram *datagrams,
                                  bora_time now)
{
    unsigned total = queue->inner->ops->receive(queue->inner, datagrams, now);
    return total ? distribute(queue, datagrams, total, now) : 0;
}

/* From guests. */

static void flush(struct bora_owner_queue *queue, bora_time now)
{
    struct bora_tx_buffer *outgoing = &queue->outgoing;
    if (outgoing->count)
        bora_tx_buffer_flush(outgoing, outgoing->count, queue->inner, queue->base.counters, now);
}

static void stage(struct bora_owner_queue *queue, const struct bora_datagram *datagram,
                  uint8_t dscp)
{
    struct bora_frame *frame = &queue->outgoing.frames[queue->outgoing.count];
    *frame = (struct bora_frame){
        .size = datagram->size, .to = datagram->to, .from_port = datagram->from.port, .dscp = dscp};
    if (!queue->inner->ops->reserve(queue->inner, frame)) {
        bora_queue_count(&queue->base, BORA_PORT_TX_BACKLOG_FULL, 1);
        return;
    }
    memcpy(frame->data, datagram->data, datagram->size);
    queue->outgoing.count++;
}

/* `datagram` is as the guest wrote it. Returns true if it has become one for the owner. */
static bool forward(struct bora_owner_queue *queue, uint64_t sender, struct bora_datagram *datagram,
                    bora_time now)
{
    const struct bora_owner_shared *shared = queue->shared;
    bool oversize =
        datagram->size > atomic_load_explicit(&shared->max_datagram, memory_order_relaxed);
    if (oversize || bora_owner_bindings_holder(&shared->bindings, datagram->from.port) != sender) {
        bora_queue_count(&queue->base, oversize ? BORA_PORT_TX_OVERSIZE : BORA_PORT_TX_NOT_BOUND,
                         1);
        return false;
    }
    uint64_t slots = local_receivers(shared, datagram->to, sender);
    if (!slots || bora_ip_is_multicast(datagram->to.ip))
        stage(queue, datagram, datagram->from.ip & 63);
    datagram->from.ip = own_ip(shared);
    give(queue, slots, datagram, now);
    return slots & OWNER && bora_rx_pools_copy(&queue->rx_pools, datagram, queue->base.counters);
}

/* One look at the guests' rings. Each datagram may need a frame and a place in the burst. */
struct round {
    struct bora_datagram *next;
    unsigned room;
    bora_time now;
};

/* Takes half of the room at most, so that a guest that floods leaves some for the rest. */
static void serve_ring(struct bora_owner_queue *queue, unsigned slot,
                       struct bora_ring_reader *reader, struct round *round)
{
    for (unsigned rest = round->room / 2; round->room > rest; round->room--) {
        enum bora_ring_result peeked = bora_ring_peek(reader, round->next);
        if (peeked == BORA_RING_CORRUPT)
            mark_corrupt(queue, queue->shared->guests[slot]);
        if (peeked != BORA_RING_FOUND)
            return;
        bool kept = forward(queue, BORA_SLOT_BIT(slot), round->next, round->now);
        bora_ring_skip(reader, round->next->size);
        round->next += kept;
    }
}

static void serve_guests_in(struct bora_owner_queue *queue, uint64_t slots, struct round *round)
{
    for (; slots && round->room; slots &= slots - 1) {
        unsigned slot = first_of(slots);
        struct bora_guest_rings *guest = queue->shared->guests[slot];
        unsigned rings = guest->link.in.rings;
        for (unsigned i = 0, ring = guest->next_ring; i < rings && round->room; i++, ring++) {
            ring = ring < rings ? ring : 0;
            if (bora_ring_is_empty(&guest->link.readers[ring]) || bora_guest_is_corrupt(guest))
                continue;
            serve_ring(queue, slot, &guest->link.readers[ring], round);
            guest->next_ring = ring + 1;
            queue->turn = (slot + 1) % BORA_SHARE_SLOTS;
        }
    }
}

/* While the port refuses frames the rings are left unread, which holds the guests back. The frames
 * go out inside the section, so control can tell when a guest's last ones have. */
BORA_NOINLINE BORA_HOT_PATH static unsigned
serve_guests(struct bora_owner_queue *queue, struct bora_datagram *datagrams, bora_time now)
{
    flush(queue, now);
    if (queue->outgoing.count)
        return 0;
    struct round round = {datagrams, BORA_BURST, now};
    uint64_t later = UINT64_MAX << queue->turn;
    enter(queue);
    serve_guests_in(queue, queue->present & later, &round);
    serve_guests_in(queue, queue->present & ~later, &round);
    if (round.room < BORA_BURST) {
        flush(queue, now);
        bora_queue_count(&queue->base, BORA_PORT_SHARE_FROM_GUESTS, BORA_BURST - round.room);
        queue->busy_at = now;
    }
    leave(queue);
    return (unsigned)(round.next - datagrams);
}

BORA_NOINLINE static void trim(struct bora_owner_queue *queue, bora_time now)
{
    queue->trim_at = bora_after(now, BORA_TRIM_PERIOD_NS);
    bora_pool_trim(&queue->rx_pools.large);
    enter(queue);
    for (uint64_t left = queue->present; left; left &= left - 1)
        bora_ring_trim(&queue->shared->guests[first_of(left)]->link.writers[queue->index]);
    leave(queue);
}

static bool guests_are_quiet(struct bora_owner_queue *queue)
{
    bool quiet = !queue->outgoing.count;
    enter(queue);
    for (uint64_t left = queue->present; left && quiet; left &= left - 1) {
        const struct bora_shm_link *link = &queue->shared->guests[first_of(left)]->link;
        for (unsigned ring = 0; ring < link->in.rings; ring++)
            quiet &= bora_ring_is_empty(&link->readers[ring]);
        bora_share_prefetch(&link->writers[queue->index]);
    }
    bora_read_section_leave(&queue->section);
    return quiet;
}

static unsigned poll_guests(struct bora_owner_queue *queue, struct bora_datagram *datagrams,
                            bora_time now)
{
    return guests_are_quiet(queue) ? 0 : serve_guests(queue, datagrams, now);
}

/* What the wire has for the owner is returned at once, and the guests then come first. */
BORA_HOT_PATH static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams,
                                      bora_time now)
{
    struct bora_owner_queue *queue = (struct bora_owner_queue *)base;
    queue->polled_at = now;
    if (bora_reached(now, queue->trim_at))
        trim(queue, now);
    bool guests_first = queue->guests_first;
    queue->guests_first = false;
    unsigned received = guests_first ? poll_guests(queue, datagrams, now) : 0;
    if (received)
        return received;
    received = receive_from_wire(queue, datagrams, now);
    if (queue->index > 0)
        return received;
    queue->guests_first = received > 0;
    return received || guests_first ? received : poll_guests(queue, datagrams, now);
}

/* From the owner. */

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    struct bora_queue *inner = ((struct bora_owner_queue *)base)->inner;
    return inner->ops->reserve(inner, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    struct bora_queue *inner = ((struct bora_owner_queue *)base)->inner;
    inner->ops->discard(inner, frame);
}

/* Guests get a multicast frame only once the wire has taken it, or a retry would repeat it. By then
 * the frame is the driver's, and so they get a copy. */
BORA_NOINLINE static bool send_to_guests(struct bora_owner_queue *queue,
                                         const struct bora_frame *frame, uint64_t slots,
                                         bora_time now)
{
    struct bora_datagram datagram = {.data = frame->data,
                                     .size = frame->size,
                                     .from = {own_ip(queue->shared), frame->from_port},
                                     .to = frame->to};
    bool multicast = bora_ip_is_multicast(frame->to.ip);
    if (multicast) {
        datagram.data = memcpy(queue->copy, frame->data, frame->size);
        if (!queue->inner->ops->send(queue->inner, frame, 1, now))
            return false;
    }
    enter(queue);
    give(queue, slots, &datagram, now);
    leave(queue);
    if (!multicast)
        discard(&queue->base, frame);
    return true;
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned total, bora_time now)
{
    struct bora_owner_queue *queue = (struct bora_owner_queue *)base;
    unsigned taken = 0;
    while (taken < total) {
        unsigned end = taken;
        uint64_t slots = 0;
        while (end < total &&
               !(slots = local_receivers(queue->shared, frames[end].to, OWNER) & ~OWNER))
            end++;
        if (end > taken)
            taken += queue->inner->ops->send(queue->inner, frames + taken, end - taken, now);
        if (taken < end || !slots || !send_to_guests(queue, &frames[taken], slots, now))
            break;
        taken++;
    }
    return taken;
}

/* Sleeping. */

/* The worker does not count work done for guests as work. So after any, the deadline has it poll
 * again, and keeps its sleeps short if the port cannot wake it. */
static bora_time deadline(const struct bora_queue *base)
{
    const struct bora_owner_queue *queue = (const struct bora_owner_queue *)base;
    bora_time due = queue->inner->ops->deadline(queue->inner);
    bora_duration idle = bora_elapsed(queue->busy_at, queue->polled_at);
    if (!idle)
        return BORA_TIME_ZERO;
    if (queue->outgoing.count)
        due = bora_earlier(due, bora_after(queue->polled_at, BORA_TX_BUFFER_RETRY_NS));
    if (base->partly_polled)
        due = bora_earlier(due,
                           bora_after(queue->polled_at, bora_longer(idle / 4, SHORTEST_SLEEP_NS)));
    return due;
}

/* Wake-ups are cleared before sleeping, not after waking, when they would delay a datagram. */
static bool prepare_rings_for_sleep(struct bora_owner_queue *queue)
{
    struct epoll_event events[BORA_SHARE_SLOTS];
    int ready = epoll_wait(queue->base.fd, events, BORA_SHARE_SLOTS, 0);
    bool empty = true;
    enter(queue);
    for (int i = 0; i < ready; i++)
        if (queue->present & BORA_SLOT_BIT(events[i].data.u32))
            bora_shm_link_clear_wake_ups(&queue->shared->guests[events[i].data.u32]->link);
    for (uint64_t left = queue->outgoing.count ? 0 : queue->present; left; left &= left - 1) {
        struct bora_guest_rings *guest = queue->shared->guests[first_of(left)];
        empty &= bora_guest_is_corrupt(guest) || bora_shm_link_prepare_sleep(&guest->link);
    }
    leave(queue);
    return empty;
}

static bool prepare_sleep(struct bora_queue *base)
{
    struct bora_owner_queue *queue = (struct bora_owner_queue *)base;
    struct bora_queue *inner = queue->inner;
    bool may_sleep = (queue->index > 0 || prepare_rings_for_sleep(queue)) &&
                     (!inner->ops->prepare_sleep || inner->ops->prepare_sleep(inner));
    base->partly_polled = inner->fd < 0 || inner->partly_polled;
    return may_sleep;
}

int bora_owner_queue_init(struct bora_owner_queue *queue, const struct bora_owner_shared *shared,
                          struct bora_queue *inner, unsigned index)
{
    static const struct bora_queue_ops ops = {receive, reserve,  send_frames,
                                              discard, deadline, prepare_sleep};
    queue->base.ops = &ops;
    queue->base.inner = queue->inner = inner;
    queue->base.fd = index > 0 ? inner->fd : epoll_create1(EPOLL_CLOEXEC);
    queue->base.partly_polled = inner->fd < 0 || inner->partly_polled;
    queue->shared = shared;
    queue->index = index;
    if (index > 0)
        return 0;
    if (queue->base.fd < 0 ||
        (inner->fd >= 0 &&
         !bora_epoll_ctl(queue->base.fd, EPOLL_CTL_ADD, inner->fd, EPOLLIN, BORA_OWNER_SLOT)))
        return -errno;
    return bora_rx_pools_init(&queue->rx_pools);
}

void bora_owner_queue_destroy(struct bora_owner_queue *queue)
{
    bora_tx_buffer_drop(&queue->outgoing, queue->inner, queue->base.counters);
    if (queue->index == 0 && queue->base.fd >= 0)
        close(queue->base.fd);
    bora_rx_pools_destroy(&queue->rx_pools);
}
