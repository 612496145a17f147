#include "engine/protocol/tx_burst.h"

#include "engine/base/counters.h"
#include "pmd/port/tx_buffer.h"

void bora_origin_init(struct bora_origin *origin, const struct bora_prefix *prefix, uint16_t port)
{
    origin->prefix = *prefix;
    origin->port = port;
    bora_emit_header(origin->header, prefix);
}

void bora_tx_burst_discard(struct bora_tx_burst *tx)
{
    for (unsigned i = 0; i < tx->count; i++)
        tx->queue->ops->discard(tx->queue, &tx->frames[i]);
    tx->count = 0;
}

static bora_duration time_on_link(const struct bora_tx_burst *tx, unsigned count, unsigned member)
{
    uint64_t rate = bora_link_rate(tx->link, member), bytes = 0;
    uint32_t own = atomic_load_explicit(&tx->link->links[member].own_ip, memory_order_relaxed);
    for (unsigned i = 0; rate && i < count; i++)
        if (tx->frames[i].to.member == member && tx->frames[i].to.ip != own)
            bytes += tx->frames[i].size + BORA_FRAME_OVERHEAD;
    return (bora_duration)((bytes * rate + 999) / 1000);
}

bora_duration bora_tx_burst_backlog(const struct bora_tx_burst *tx, bora_time now)
{
    if (!bora_link_clock_rate(tx->link))
        return 0;
    bora_time idle_at = now;
    for (unsigned member = 0; member < bora_link_count(tx->link); member++) {
        bora_time start = bora_later(
            now, atomic_load_explicit(&tx->link->links[member].idle_at, memory_order_relaxed));
        idle_at = bora_later(idle_at, bora_after(start, time_on_link(tx, tx->count, member)));
    }
    return bora_elapsed(now, idle_at);
}

static void charge_links(struct bora_tx_burst *tx, unsigned sent, bora_time now)
{
    for (unsigned member = 0; member < bora_link_count(tx->link); member++) {
        bora_duration duration = time_on_link(tx, sent, member);
        _Atomic bora_time *word = &tx->link->links[member].idle_at;
        bora_time idle_at = atomic_load_explicit(word, memory_order_relaxed);
        while (duration && !atomic_compare_exchange_weak_explicit(
                               word, &idle_at, bora_after(bora_later(idle_at, now), duration),
                               memory_order_relaxed, memory_order_relaxed)) {
        }
    }
}

static void keep_refused(struct bora_tx_burst *tx, unsigned sent, bora_time now)
{
    for (unsigned i = 0; i < tx->count; i++)
        tx->states[i].flow = 0;
    if (bora_tx_keep_unsent(tx->frames, sent, tx->count, &tx->refused_since, now)) {
        tx->blocked = true;
        return;
    }
    bora_counter_add(&tx->counters[BORA_COUNT_PORT_STUCK], tx->count);
    bora_tx_burst_discard(tx);
}

BORA_NOINLINE void bora_tx_burst_send(struct bora_tx_burst *tx, bora_time now)
{
    unsigned sent = tx->queue->ops->send(tx->queue, tx->frames, tx->count, now);
    if (bora_link_clock_rate(tx->link))
        charge_links(tx, sent, now);
    tx->count -= sent;
    if (bora_unlikely(tx->count))
        keep_refused(tx, sent, now);
    else
        tx->refused_since = BORA_TIME_ZERO;
}

/* The caller says where it goes, and then reserves it. NULL if the port is full. */
static struct bora_frame *next_frame(struct bora_tx_burst *tx, bora_time now)
{
    if (bora_unlikely(tx->count == BORA_BURST)) {
        bora_tx_burst_send(tx, now);
        if (tx->count == BORA_BURST) {
            tx->blocked = true;
            return NULL;
        }
    }
    return &tx->frames[tx->count];
}

static bool reserve(struct bora_tx_burst *tx, struct bora_frame *frame, uint64_t flow)
{
    if (bora_unlikely(!tx->queue->ops->reserve(tx->queue, frame))) {
        tx->blocked = true;
        return false;
    }
    tx->states[tx->count++] =
        (struct bora_frame_state){flow, BORA_NO_TIMESTAMP, .member = frame->to.member};
    tx->frames_opened++;
    return true;
}

bool bora_tx_burst_forward(struct bora_tx_burst *tx, const struct bora_frame *frame, bora_time now)
{
    struct bora_frame *copy = next_frame(tx, now);
    if (!copy)
        return false;
    *copy = *frame;
    if (!reserve(tx, copy, 0))
        return false;
    memcpy(copy->data, frame->data, frame->size);
    copy->size = frame->size;
    return true;
}

static uint64_t flow_of(const struct bora_target *target)
{
    return (uint64_t)target->address.ip << 32 | (uint32_t)target->address.port << 16 |
           target->origin->port;
}

static struct bora_frame_tail direct(struct bora_frame_tail tail, const struct bora_prefix *to)
{
    tail.at = bora_emit_info_dst(tail.at, to);
    tail.state->destination = *to;
    return tail;
}

static struct bora_frame_tail open_frame(struct bora_tx_burst *tx, const struct bora_target *target,
                                         bora_time now)
{
    const struct bora_origin *origin = target->origin;
    struct bora_frame *frame = next_frame(tx, now);
    if (!frame)
        return (struct bora_frame_tail){0};
    *frame = (struct bora_frame){.to = target->address,
                                 .from_port = origin->port,
                                 .dscp = origin->dscp,
                                 .huge_message = target->huge_message};
    if (!reserve(tx, frame, flow_of(target)))
        return (struct bora_frame_tail){0};
    struct bora_frame_tail tail = {bora_store(frame->data, origin->header, BORA_HEADER_SIZE), frame,
                                   &tx->states[tx->count - 1]};
    return target->endpoint ? direct(tail, &target->endpoint->prefix) : tail;
}

/* Only a flow's newest frame may grow, or submessages would change order. */
static struct bora_frame_tail reopen_frame(struct bora_tx_burst *tx,
                                           const struct bora_target *target, size_t size)
{
    static const struct bora_prefix anyone;
    const struct bora_prefix *destination = target->endpoint ? &target->endpoint->prefix : &anyone;
    uint64_t flow = flow_of(target);
    for (unsigned i = tx->count; i--;) {
        struct bora_frame *frame = &tx->frames[i];
        struct bora_frame_state *state = &tx->states[i];
        if (state->flow != flow || state->member != target->address.member ||
            frame->dscp != target->origin->dscp)
            continue;
        bool redirect = !bora_prefix_equal(&state->destination, destination);
        if (frame->size + (redirect ? BORA_INFO_DST_SIZE : 0) + BORA_INFO_TS_SIZE + size >
            target->max_datagram)
            break;
        struct bora_frame_tail tail = {frame->data + frame->size, frame, state};
        return redirect ? direct(tail, destination) : tail;
    }
    return (struct bora_frame_tail){0};
}

struct bora_frame_tail bora_tx_burst_open_tail(struct bora_tx_burst *tx,
                                               const struct bora_target *target, size_t size,
                                               bora_time now)
{
    struct bora_frame_tail tail = {0};
    if (tx->count && !target->new_frame)
        tail = reopen_frame(tx, target, size);
    return tail.at ? tail : open_frame(tx, target, now);
}

uint8_t *bora_tx_burst_append(struct bora_tx_burst *tx, const struct bora_target *target,
                              bora_wall_time timestamp, size_t size, bora_time now)
{
    struct bora_frame_tail tail = bora_tx_burst_open_tail(tx, target, size, now);
    if (!tail.at)
        return NULL;
    if (!bora_same(timestamp, BORA_ANY_TIMESTAMP))
        bora_frame_tail_stamp(&tail, timestamp);
    tail.at += size;
    bora_frame_tail_close(&tail);
    return tail.at - size;
}
