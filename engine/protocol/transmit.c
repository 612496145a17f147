#include "engine/protocol/transmit.h"

#include "engine/protocol/by_reference.h"
#include "engine/protocol/stateful_writer.h"

#define FLAT_KEY_ROOM 256 /* which fits any datagram */
#define LONG_KEY_SIZE (sizeof(struct bora_key) + 4)

struct bora_fragmentation bora_fragment_change(const struct bora_turn *turn,
                                               const struct bora_change *change,
                                               uint32_t max_datagram)
{
    uint32_t size = bora_fragment_size(turn->writer, change, turn->context);
    uint32_t room = bora_payload_room(max_datagram, change, BORA_DATA_FRAG_HEADER_SIZE);
    return (struct bora_fragmentation){bora_fragment_count(change->size, size),
                                       (uint32_t)bora_max(room / size, 1), size};
}

static bool send_at(struct bora_turn *turn, const struct bora_target *target,
                    bora_wall_time timestamp, struct bora_submessage *submessage)
{
    submessage->reader = bora_target_entity(target);
    submessage->writer = turn->entity;
    if (!bora_send(turn->context, target, timestamp, submessage))
        return false;
    turn->bytes_left -= (int64_t)bora_submessage_size(submessage);
    return true;
}

bool bora_transmit(struct bora_turn *turn, const struct bora_target *target,
                   struct bora_submessage *submessage)
{
    return send_at(turn, target, BORA_ANY_TIMESTAMP, submessage);
}

static inline struct bora_data data_for(const struct bora_target *target,
                                        const struct bora_change *change)
{
    struct bora_data data = bora_change_data(change);
    if (bora_unlikely(data.traits & target->variants))
        data.payload += data.size * bora_variant_index(data.traits, data.traits & target->variants);
    return data;
}

/* Sends the fragments after the first `*sent`, a datagram's worth at a time. A change that takes
 * several turns anyway ends one when the burst is full, so that the port is given whole bursts. */
BORA_NOINLINE BORA_HOT_PATH static bool send_fragments(struct bora_turn *turn,
                                                       const struct bora_target *target,
                                                       const struct bora_change *change,
                                                       struct bora_fragmentation fragmentation,
                                                       uint32_t *sent)
{
    struct bora_submessage fragment = {.kind = BORA_DATA_FRAG, .data = data_for(target, change)};
    const uint8_t *payload = fragment.data.payload;
    fragment.data.fragment_size = fragmentation.fragment_size;
    fragment.data.sample_size = change->size;
    struct bora_target to = *target;
    to.huge_message = change->size > BORA_HUGE_MESSAGE;
    bool is_bulk = fragmentation.fragments > BORA_BURST * fragmentation.per_datagram;
    for (bool may_go_on = turn->bytes_left > 0; *sent < fragmentation.fragments;
         *sent += fragmentation.per_datagram) {
        size_t offset = (size_t)*sent * fragmentation.fragment_size;
        fragment.data.payload = payload + offset;
        fragment.data.size =
            (uint32_t)bora_min((size_t)fragmentation.per_datagram * fragmentation.fragment_size,
                               change->size - offset);
        fragment.data.first_fragment = *sent + 1;
        if (!may_go_on || !send_at(turn, &to, change->timestamp, &fragment))
            return false;
        turn->bytes_left -=
            BORA_HEADER_SIZE + BORA_INFO_TS_SIZE + BORA_FRAME_OVERHEAD; /* its own frame */
        may_go_on = turn->bytes_left > 0 && !(is_bulk && turn->context->tx.count == BORA_BURST);
    }
    *sent = 0;
    return true;
}

/* A BORA_PEER_FLATTENS_KEYS would misread the standard form. Others read both, or just the hash. */
static void choose_key_form(const struct bora_turn *turn, struct bora_data *data)
{
    const uint8_t *end = data->payload + data->size;
    uint32_t size = bora_load32(end, true);
    if (turn->writer->flat_key_readers && size <= bora_max(data->size, FLAT_KEY_ROOM)) {
        data->payload = end + 4;
        data->size = size;
    }
}

/* A BORA_PEER_NEEDS_LONG_KEYS overwrites the key hash with a key that would fit in it, and so ends
 * the wrong instance. It ignores a longer one, which no other stack is sent. */
static void lengthen_key(struct bora_data *data, uint8_t *room)
{
    if (!data->size || data->size >= LONG_KEY_SIZE)
        return;
    memset(room, 0, LONG_KEY_SIZE);
    data->payload = memcpy(room, data->payload, data->size);
    data->size = LONG_KEY_SIZE;
}

BORA_NOINLINE bool bora_transmit_gap(struct bora_turn *turn, const struct bora_target *target,
                                     uint64_t first, uint64_t end, enum bora_counter_id reason)
{
    struct bora_submessage gap = {.kind = BORA_GAP, .gap = {.first = first, .set.base = end}};
    if (turn->writer && turn->writer->group.shared)
        bora_group_describe_gap(turn->writer, &gap.gap);
    if (!bora_transmit(turn, target, &gap))
        return false;
    bora_writer_count(turn->writer, turn->context, reason, 1);
    return true;
}

static inline bool send_whole(struct bora_turn *turn, const struct bora_target *target,
                              const struct bora_change *change)
{
    struct bora_context *context = turn->context;
    struct bora_data data = data_for(target, change);
    uint8_t long_key[LONG_KEY_SIZE];
    if (bora_unlikely(data.traits & (BORA_KEY_ONLY | BORA_NOT_UNDERSTOOD))) {
        if (data.traits & BORA_NOT_UNDERSTOOD)
            return bora_transmit_gap(turn, target, data.sequence, data.sequence + 1,
                                     BORA_COUNT_UNCONVERTIBLE);
        if (data.traits & BORA_HAS_FLAT_KEY)
            choose_key_form(turn, &data);
        if (target->variants & BORA_VARIANT_XCDR1)
            lengthen_key(&data, long_key);
    }
    size_t size = bora_data_size(&data);
    if (bora_unlikely(!bora_target_admits(context, target, size)))
        return true;
    uint8_t *at = bora_tx_burst_append(&context->tx, target, change->timestamp, size, context->now);
    if (!at)
        return false;
    bora_emit_data(at, bora_target_entity(target), turn->entity, &data);
    turn->bytes_left -= (int64_t)size + BORA_INFO_TS_SIZE;
    return true;
}

bool bora_transmit_range(struct bora_turn *turn, const struct bora_target *target,
                         const struct bora_change *change, struct bora_fragment_range range)
{
    if (turn->bytes_left <= 0)
        return false;
    /* A reader may ask for fragments of a change that is too small to have any. */
    if (!range.count || bora_goes_whole(turn->writer, BORA_BASE_DATAGRAM, change))
        return send_whole(turn, target, change);
    struct bora_fragmentation one = {range.first, range.count,
                                     bora_fragment_size(turn->writer, change, turn->context)};
    return send_fragments(turn, target, change, one, &(uint32_t){range.first - 1});
}

BORA_NOINLINE bool bora_transmit_change(struct bora_turn *turn, const struct bora_target *target,
                                        const struct bora_change *change, uint32_t *fragments_sent)
{
    if (bora_change_is_large(change) && !*fragments_sent) {
        enum bora_external_send outcome = bora_transmit_by_reference(turn, target, change);
        if (outcome != BORA_EXTERNAL_DECLINED)
            return outcome == BORA_EXTERNAL_TAKEN;
    }
    if (bora_likely(bora_goes_whole(turn->writer, target->max_datagram, change)))
        return turn->bytes_left > 0 && send_whole(turn, target, change);
    return send_fragments(turn, target, change,
                          bora_fragment_change(turn, change, target->max_datagram), fragments_sent);
}

/* Sends a change that has no traits and fits a datagram, and fills that with those that follow. */
static bool send_by_plan(struct bora_turn *turn, const struct bora_send_plan *plan,
                         struct bora_change **next)
{
    struct bora_change *change = *next;
    struct bora_frame_tail tail =
        bora_tx_burst_open_tail(&turn->context->tx, &plan->target,
                                BORA_DATA_HEADER_SIZE + change->size, turn->context->now);
    if (!tail.at)
        return false;
    uint8_t *start = tail.at;
    size_t room = (size_t)(tail.frame->data + plan->target.max_datagram - start);
    uint8_t *end = start + (plan->target.new_frame ? 0 : bora_min(room, (size_t)turn->bytes_left));
    do {
        bora_frame_tail_stamp(&tail, change->timestamp);
        struct bora_data data = {change->sequence, change->payload, .size = change->size};
        tail.at = bora_emit_data(tail.at, plan->reader, turn->entity, &data);
    } while ((change = change->next) && !change->traits &&
             BORA_INFO_TS_SIZE + BORA_DATA_HEADER_SIZE + (ptrdiff_t)change->size <= end - tail.at);
    bora_frame_tail_close(&tail);
    turn->bytes_left -= tail.at - start;
    *next = change;
    return true;
}

bool bora_transmit_changes(struct bora_turn *turn, const struct bora_send_plan *plan,
                           struct bora_change **next, uint32_t *fragments_sent)
{
    for (struct bora_change *change; (change = *next);) {
        if (bora_likely(!change->traits && change->size <= plan->room &&
                        bora_target_admits_all(&plan->target))) {
            if (turn->bytes_left <= 0 || !send_by_plan(turn, plan, next))
                return false;
        } else if (bora_transmit_change(turn, &plan->target, change, fragments_sent)) {
            *next = change->next;
        } else {
            return false;
        }
    }
    return true;
}
