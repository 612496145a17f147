#include "engine/protocol/outbox.h"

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

void bora_outbox_discard(struct bora_outbox *outbox)
{
    for (unsigned i = 0; i < outbox->count; i++)
        outbox->queue->ops->discard(outbox->queue, &outbox->frames[i]);
    outbox->count = 0;
}

static uint64_t time_on_link(const struct bora_outbox *outbox, unsigned count, unsigned member)
{
    uint64_t rate = bora_link_rate(outbox->link, member), bytes = 0;
    uint32_t own = atomic_load_explicit(&outbox->link->links[member].own_ip, memory_order_relaxed);
    for (unsigned i = 0; rate && i < count; i++)
        if (outbox->frames[i].to.member == member && outbox->frames[i].to.ip != own)
            bytes += outbox->frames[i].size + BORA_FRAME_OVERHEAD;
    return (bytes * rate + 999) / 1000;
}

uint64_t bora_outbox_backlog(const struct bora_outbox *outbox, uint64_t now)
{
    if (!bora_link_clock_rate(outbox->link))
        return 0;
    uint64_t idle_at = now;
    for (unsigned member = 0; member < bora_link_count(outbox->link); member++)
        idle_at = bora_max(idle_at, bora_link_idle_at(outbox->link, member, now) +
                                        time_on_link(outbox, outbox->count, member));
    return idle_at - now;
}

static void charge_links(struct bora_outbox *outbox, unsigned sent, uint64_t now)
{
    for (unsigned member = 0; member < bora_link_count(outbox->link); member++) {
        uint64_t duration = time_on_link(outbox, sent, member);
        if (duration)
            bora_link_charge(outbox->link, member, duration, now);
    }
}

static void keep_refused(struct bora_outbox *outbox, unsigned sent, uint64_t now)
{
    memmove(outbox->frames, outbox->frames + sent, outbox->count * sizeof *outbox->frames);
    for (unsigned i = 0; i < outbox->count; i++)
        outbox->states[i].flow = 0;
    if (sent || !outbox->refused_since)
        outbox->refused_since = now;
    if (now - outbox->refused_since < PATIENCE) {
        outbox->blocked = true;
        return;
    }
    bora_counter_add(&outbox->counters[BORA_COUNT_PORT_STUCK], outbox->count);
    bora_outbox_discard(outbox);
}

BORA_ASIDE void bora_outbox_send(struct bora_outbox *outbox, uint64_t now)
{
    unsigned sent = outbox->queue->ops->send(outbox->queue, outbox->frames, outbox->count, now);
    if (bora_link_clock_rate(outbox->link))
        charge_links(outbox, sent, now);
    outbox->count -= sent;
    if (bora_unlikely(outbox->count))
        keep_refused(outbox, sent, now);
    else
        outbox->refused_since = 0;
}

static struct bora_frame *open_frame(struct bora_outbox *outbox, struct bora_frame wanted,
                                     uint64_t now)
{
    if (outbox->count == BORA_BURST)
        bora_outbox_send(outbox, now);
    if (outbox->count < BORA_BURST) {
        struct bora_frame *frame = &outbox->frames[outbox->count];
        *frame = wanted;
        if (outbox->queue->ops->reserve(outbox->queue, frame)) {
            outbox->states[outbox->count++] = (struct bora_frame_state){
                .timestamp = BORA_NO_TIMESTAMP, .member = wanted.to.member};
            outbox->frames_opened++;
            return frame;
        }
    }
    outbox->blocked = true;
    return NULL;
}

bool bora_outbox_forward(struct bora_outbox *outbox, const struct bora_frame *frame, uint64_t now)
{
    struct bora_frame *copy = open_frame(outbox, *frame, now);
    if (!copy)
        return false;
    memcpy(copy->data, frame->data, frame->size);
    copy->size = frame->size;
    return true;
}

uint8_t *bora_outbox_append(struct bora_outbox *outbox, const struct bora_target *target,
                            int64_t timestamp, size_t size, uint64_t now)
{
    static const struct bora_prefix anyone;
    const struct bora_prefix *destination = target->endpoint ? &target->endpoint->prefix : &anyone;
    uint64_t flow = (uint64_t)target->address.ip << 32 | (uint32_t)target->address.port << 16 |
                    target->origin->port;

    /* Only a flow's newest frame may grow, or submessages would change order. */
    unsigned newest = bora_unlikely(target->new_frame) ? 0 : outbox->count;
    while (newest > 0 && (outbox->states[newest - 1].flow != flow ||
                          outbox->states[newest - 1].member != target->address.member ||
                          outbox->frames[newest - 1].dscp != target->origin->dscp))
        newest--;
    bool redirect =
        newest > 0 && !bora_prefix_equal(&outbox->states[newest - 1].destination, destination);
    size_t needed = size + (redirect ? BORA_INFO_DST_SIZE : 0) + BORA_INFO_TS_SIZE;
    if (newest == 0 || outbox->frames[newest - 1].size + needed > target->max_datagram) {
        struct bora_frame *opened =
            open_frame(outbox,
                       (struct bora_frame){.to = target->address,
                                           .from_port = target->origin->port,
                                           .dscp = target->origin->dscp,
                                           .patient = target->patient},
                       now);
        if (!opened)
            return NULL;
        memcpy(opened->data, target->origin->header, BORA_HEADER_SIZE);
        opened->size = BORA_HEADER_SIZE;
        newest = outbox->count;
        outbox->states[newest - 1].flow = flow;
        redirect = target->endpoint != NULL;
    }

    outbox->growing = newest - 1;
    struct bora_frame *frame = &outbox->frames[newest - 1];
    struct bora_frame_state *state = &outbox->states[newest - 1];
    uint8_t *at = frame->data + frame->size;
    if (redirect) {
        at = bora_emit_info_dst(at, destination);
        state->destination = *destination;
    }
    if (timestamp != BORA_ANY_TIMESTAMP && timestamp != state->timestamp) {
        at = bora_emit_info_ts(at, timestamp);
        state->timestamp = timestamp;
    }
    frame->size = (uint32_t)(at + size - frame->data);
    return at;
}
