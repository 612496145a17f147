#include "pmd/multi/queue.h"

#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"

#include <poll.h>
#include <string.h>

BORA_NOINLINE static void drop_refused(struct bora_multi_queue *queue, unsigned member)
{
    bora_tx_buffer_drop(&queue->refused[member], queue->members[member], queue->base.counters);
}

BORA_NOINLINE static void offer_refused(struct bora_multi_queue *queue, unsigned member,
                                        bora_time now)
{
    struct bora_tx_buffer *refused = &queue->refused[member];
    bora_tx_buffer_flush(refused, refused->count < BORA_BURST ? refused->count : BORA_BURST,
                         queue->members[member], queue->base.counters, now);
    queue->offered_at = now;
    queue->refusing = (queue->refusing & ~(1u << member)) | bora_is_set(refused->refused_since)
                                                                << member;
}

static bool has_refused(const struct bora_multi_queue *queue, unsigned member)
{
    return queue->refusing >> member & 1 && queue->refused[member].count;
}

/* The prompt is taken before looking, so that one for later input is never lost. */
static bool is_worth_polling(struct bora_multi_queue *queue, unsigned member)
{
    unsigned bit = 1u << member;
    if (!(atomic_load_explicit(&queue->resting, memory_order_relaxed) & bit))
        return true;
    if (!(atomic_load_explicit(&queue->prompted, memory_order_relaxed) & bit))
        return false;
    atomic_fetch_and_explicit(&queue->prompted, ~bit, memory_order_relaxed);
    const struct bora_queue *inner = queue->members[member];
    if (bora_is_set(inner->ops->deadline(inner)) &&
        poll(&(struct pollfd){.fd = inner->fd, .events = POLLIN}, 1, 0) == 0)
        return false;
    bora_multi_queue_mark_ready(queue, bit);
    return true;
}

/* Returns the first burst that it finds, so that a sample never waits for a slower member's poll.
 * The next call starts with the others, and one after an empty round with the best. */
BORA_NOINLINE BORA_HOT_PATH static unsigned
receive_in_turn(struct bora_multi_queue *queue, struct bora_datagram *datagrams, bora_time now)
{
    for (unsigned member = 0; queue->refusing >> member; member++)
        if (has_refused(queue, member))
            offer_refused(queue, member, now);
    for (unsigned i = 0, member = queue->turn; i < queue->count; i++, member++) {
        member = member < queue->count ? member : 0;
        struct bora_queue *inner = queue->members[member];
        unsigned received =
            is_worth_polling(queue, member) ? inner->ops->receive(inner, datagrams, now) : 0;
        if (!received)
            continue;
        for (unsigned j = 0; member && j < received; j++)
            datagrams[j].from.member = datagrams[j].to.member = (uint8_t)member;
        queue->turn = member + 1;
        queue->received = true;
        return received;
    }
    queue->turn = 0;
    return 0;
}

/* On one host, all members but the first are mostly resting. */
static unsigned receive(struct bora_queue *base, struct bora_datagram *datagrams, bora_time now)
{
    struct bora_multi_queue *queue = (struct bora_multi_queue *)base;
    unsigned left_alone = atomic_load_explicit(&queue->resting, memory_order_relaxed) &
                          ~atomic_load_explicit(&queue->prompted, memory_order_relaxed);
    if (queue->refusing || left_alone != queue->all_but_first)
        return receive_in_turn(queue, datagrams, now);
    unsigned received = queue->members[0]->ops->receive(queue->members[0], datagrams, now);
    queue->received |= received > 0;
    return received;
}

BORA_HOT_PATH static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    struct bora_multi_queue *queue = (struct bora_multi_queue *)base;
    struct bora_queue *inner = queue->members[frame->to.member];
    return !has_refused(queue, frame->to.member) && inner->ops->reserve(inner, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    struct bora_queue *inner = ((struct bora_multi_queue *)base)->members[frame->to.member];
    inner->ops->discard(inner, frame);
}

BORA_NOINLINE static void keep_refused(struct bora_multi_queue *queue,
                                       const struct bora_frame *frames, unsigned count,
                                       bora_time now)
{
    unsigned member = frames->to.member;
    struct bora_tx_buffer *refused = &queue->refused[member];
    if (refused->count + count > BORA_TX_BUFFER_SIZE)
        drop_refused(queue, member);
    memcpy(refused->frames + refused->count, frames, count * sizeof *frames);
    refused->count += count;
    offer_refused(queue, member, now);
}

static void send_run(struct bora_multi_queue *queue, const struct bora_frame *frames,
                     unsigned count, bora_time now)
{
    unsigned member = frames->to.member;
    struct bora_queue *inner = queue->members[member];
    unsigned sent = queue->refusing >> member & 1 ? 0 : inner->ops->send(inner, frames, count, now);
    if (sent < count)
        keep_refused(queue, frames + sent, count - sent, now);
}

BORA_HOT_PATH static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                                          unsigned count, bora_time now)
{
    for (unsigned first = 0, end = 1; first < count; first = end++) {
        while (end < count && frames[end].to.member == frames[first].to.member)
            end++;
        send_run((struct bora_multi_queue *)base, frames + first, end - first, now);
    }
    return count;
}

static enum bora_external_send send_external(struct bora_queue *base,
                                             const struct bora_frame *frame,
                                             const struct bora_external_buffer *external,
                                             bora_time now)
{
    struct bora_queue *inner = ((struct bora_multi_queue *)base)->members[frame->to.member];
    return inner->ops->send_external(inner, frame, external, now);
}

static bora_time deadline(const struct bora_queue *base)
{
    const struct bora_multi_queue *queue = (const struct bora_multi_queue *)base;
    bora_time soonest = BORA_NEVER;
    for (unsigned member = 0; member < queue->count; member++) {
        bora_time due = queue->members[member]->ops->deadline(queue->members[member]);
        if (has_refused(queue, member) &&
            bora_before(bora_after(queue->offered_at, BORA_TX_BUFFER_RETRY_NS), due))
            due = bora_after(queue->offered_at, BORA_TX_BUFFER_RETRY_NS);
        soonest = bora_earlier(due, soonest);
    }
    return soonest;
}

static bool prepare_members_sleep(struct bora_multi_queue *queue, unsigned first)
{
    bool ready = true;
    queue->base.partly_polled = false;
    for (unsigned member = first; member < queue->count; member++) {
        struct bora_queue *inner = queue->members[member];
        ready &= !inner->ops->prepare_sleep || inner->ops->prepare_sleep(inner);
        queue->base.partly_polled |= inner->fd < 0 || inner->partly_polled;
    }
    return ready;
}

/* If the last sleep ended with nothing received, a resting member may have ended it. */
static bool prepare_sleep(struct bora_queue *base)
{
    struct bora_multi_queue *queue = (struct bora_multi_queue *)base;
    if (!prepare_members_sleep(queue, 0))
        return false;
    if (!queue->received)
        bora_multi_queue_mark_ready(queue, ~0u);
    queue->received = false;
    return true;
}

/* Only the first member's futexes are used. The others wake whoever watches the descriptor. */
static bool prepare_futex_sleep(struct bora_queue *base, struct bora_futexes *futexes)
{
    struct bora_multi_queue *queue = (struct bora_multi_queue *)base;
    struct bora_queue *first = queue->members[0];
    if (first->ops->prepare_futex_sleep && !first->ops->prepare_futex_sleep(first, futexes))
        return false;
    queue->received = false;
    return !futexes->count || prepare_members_sleep(queue, 1);
}

static void cancel_futex_sleep(struct bora_queue *base)
{
    struct bora_queue *first = ((struct bora_multi_queue *)base)->members[0];
    first->ops->cancel_futex_sleep(first);
}

bool bora_multi_queue_init(struct bora_multi_queue *queue, const struct bora_port *port,
                           unsigned index)
{
    static const struct bora_queue_ops ops = {
        receive,       reserve,       send_frames,         discard,           deadline,
        prepare_sleep, send_external, prepare_futex_sleep, cancel_futex_sleep};
    queue->base.ops = &ops;
    queue->all_but_first = (1u << port->member_count) - 2;
    if ((queue->base.fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return false;
    for (unsigned member = 0; member < port->member_count; member++) {
        struct bora_queue *inner = port->members[member]->queues[index];
        queue->members[queue->count++] = inner;
        queue->base.external_members |= (uint8_t)(inner->external_members << member);
        queue->base.partly_polled |= inner->fd < 0 || inner->partly_polled;
        if (inner->fd >= 0 && epoll_ctl(queue->base.fd, EPOLL_CTL_ADD, inner->fd,
                                        &(struct epoll_event){.events = EPOLLIN}) < 0)
            return false;
    }
    return true;
}

void bora_multi_queue_destroy(struct bora_multi_queue *queue)
{
    for (unsigned member = 0; member < queue->count; member++)
        drop_refused(queue, member);
    bora_fd_close(queue->base.fd);
}
