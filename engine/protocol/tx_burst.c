#include "engine/protocol/tx_burst.h"

#include "engine/base/counters.h"

/* A port that takes nothing for this long is treated as a lossy wire, so that writers move on and
 * a peer that comes back is not fed stale samples. */
#define PATIENCE (100 * BORA_MILLISECOND)

void bora_origin_init(struct bora_origin *origin, const struct bora_prefix *prefix, uint16_t port)
{
    origin->prefix = *prefix;
    origin->port = port;
    bora_emit_header(origin->header, prefix);
}

void bora_tx_burst_discard(struct bora_tx_burst *outbox)
{
    for (unsigned i = 0; i < outbox->count; i++)
        outbox->queue->ops->discard(outbox->queue, &outbox->frames[i]);
    outbox->count = 0;
}

static bora_duration time_on_link(const struct bora_tx_burst *outbox, unsigned count,
                                  unsigned member)
{
    uint64_t rate = bora_link_rate(outbox->link, member), bytes = 0;
    uint32_t own = atomic_load_explicit(&outbox->link->links[member].own_ip, memory_order_relaxed);
    for (unsigned i = 0; rate && i < count; i++)
        if (outbox->frames[i].to.member == member && outbox->frames[i].to.ip != own)
            bytes += outbox->frames[i].size + BORA_FRAME_OVERHEAD;
    return (bora_duration)((bytes * rate + 999) / 1000);
}

bora_duration bora_tx_burst_backlog(const struct bora_tx_burst *outbox, bora_time now)
{
    if (!bora_link_clock_rate(outbox->link))
        return 0;
    bora_time idle_at = now;
    for (unsigned member = 0; member < bora_link_count(outbox->link); member++)
        idle_at = bora_later(idle_at, bora_after(bora_link_idle_at(outbox->link, member, now),
                                                 time_on_link(outbox, outbox->count, member)));
    return bora_elapsed(now, idle_at);
}

static void charge_links(struct bora_tx_burst *outbox, unsigned sent, bora_time now)
{
    for (unsigned member = 0; member < bora_link_count(outbox->link); member++) {
        bora_duration duration = time_on_link(outbox, sent, member);
        if (duration)
            bora_link_charge(outbox->link, member, duration, now);
    }
}

static void keep_refused(struct bora_tx_burst *outbox, unsigned sent, bora_time now)
{
    memmove(outbox->frames, outbox->frames + sent, outbox->count * sizeof *outbox->frames);
    for (unsigned i = 0; i < outbox->count; i++)
        outbox->states[i].flow = 0;
    if (sent || !bora_is_set(outbox->refused_since))
        outbox->refused_since = now;
    if (bora_elapsed(outbox->refused_since, now) < PATIENCE) {
        outbox->blocked = true;
        return;
    }
    bora_counter_add(&outbox->counters[BORA_COUNT_PORT_STUCK], outbox->count);
    bora_tx_burst_discard(outbox);
}

BORA_NOINLINE void bora_tx_burst_send(struct bora_tx_burst *outbox, bora_time now)
{
    unsigned sent = outbox->queue->ops->send(outbox->queue, outbox->frames, outbox->count, now);
    if (bora_link_clock_rate(outbox->link))
        charge_links(outbox, sent, now);
    outbox->count -= sent;
    if (bora_unlikely(outbox->count))
        keep_refused(outbox, sent, now);
    else
        outbox->refused_since = BORA_TIME_ZERO;
}

/* The caller says where it goes, and then reserves it. NULL if the port is full. */
static struct bora_frame *next_frame(struct bora_tx_burst *outbox, bora_time now)
{
    if (bora_unlikely(outbox->count == BORA_BURST)) {
        bora_tx_burst_send(outbox, now);
        if (outbox->count == BORA_BURST) {
            outbox->blocked = true;
            return NULL;
        }
    }
    return &outbox->frames[outbox->count];
}

static bool reserve(struct bora_tx_burst *outbox, struct bora_frame *frame, uint64_t flow)
{
    if (bora_unlikely(!outbox->queue->ops->reserve(outbox->queue, frame))) {
        outbox->blocked = true;
        return false;
    }
    outbox->states[outbox->count++] =
        (struct bora_frame_state){flow, BORA_NO_TIMESTAMP, .member = frame->to.member};
    outbox->frames_opened++;
    return true;
}

bool bora_tx_burst_forward(struct bora_tx_burst *outbox, const struct bora_frame *frame,
                           bora_time now)
{
    struct bora_frame *copy = next_frame(outbox, now);
    if (!copy)
        return false;
    *copy = *frame;
    if (!reserve(outbox, copy, 0))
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

static struct bora_frame_tail open_frame(struct bora_tx_burst *outbox,
                                         const struct bora_target *target, bora_time now)
{
    const struct bora_origin *origin = target->origin;
    struct bora_frame *frame = next_frame(outbox, now);
    if (!frame)
        return (struct bora_frame_tail){0};
    *frame = (struct bora_frame){.to = target->address,
                                 .from_port = origin->port,
                                 .dscp = origin->dscp,
                                 .patient = target->patient};
    if (!reserve(outbox, frame, flow_of(target)))
        return (struct bora_frame_tail){0};
    struct bora_frame_tail tail = {bora_store(frame->data, origin->header, BORA_HEADER_SIZE), frame,
                                   &outbox->states[outbox->count - 1]};
    return target->endpoint ? direct(tail, &target->endpoint->prefix) : tail;
}

/* Only a flow's newest frame may grow, or submessages would change order. */
static struct bora_frame_tail reopen_frame(struct bora_tx_burst *outbox,
                                           const struct bora_target *target, size_t size)
{
    static const struct bora_prefix anyone;
    const struct bora_prefix *destination = target->endpoint ? &target->endpoint->prefix : &anyone;
    uint64_t flow = flow_of(target);
    for (unsigned i = outbox->count; i--;) {
        struct bora_frame *frame = &outbox->frames[i];
        struct bora_frame_state *state = &outbox->states[i];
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

struct bora_frame_tail bora_tx_burst_open_tail(struct bora_tx_burst *outbox,
                                               const struct bora_target *target, size_t size,
                                               bora_time now)
{
    struct bora_frame_tail tail = {0};
    if (outbox->count && !target->new_frame)
        tail = reopen_frame(outbox, target, size);
    return tail.at ? tail : open_frame(outbox, target, now);
}

uint8_t *bora_tx_burst_append(struct bora_tx_burst *outbox, const struct bora_target *target,
                              bora_wall_time timestamp, size_t size, bora_time now)
{
    struct bora_frame_tail tail = bora_tx_burst_open_tail(outbox, target, size, now);
    if (!tail.at)
        return NULL;
    if (!bora_same(timestamp, BORA_ANY_TIMESTAMP))
        bora_frame_tail_stamp(&tail, timestamp);
    tail.at += size;
    bora_frame_tail_close(&tail);
    return tail.at - size;
}
