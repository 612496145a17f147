/* Turns changes into submessages, in fragments where they do not fit a datagram. */
#include "engine/protocol/writer_parts.h"

static struct bora_data describe(const struct bora_change *change)
{
    return (struct bora_data){.sequence = change->sequence,
                              .payload = change->payload,
                              .size = change->size,
                              .traits = change->traits,
                              .key_hash = change->instance.key};
}

/* The same for every destination, so that fragments from any transmission fit together. */
static uint32_t fragment_size(const struct bora_turn *turn, const struct bora_change *change)
{
    size_t overhead =
        BORA_OUTBOX_OVERHEAD + BORA_DATA_FRAG_HEADER_SIZE + bora_inline_qos_size(change->traits);
    return (uint32_t)(turn->context->outbox.max_datagram - overhead) & ~3u;
}

static bool send_submessage(struct bora_turn *turn, const struct bora_target *target,
                            int64_t timestamp, struct bora_submessage *submessage)
{
    submessage->reader = bora_target_entity(target);
    submessage->writer = turn->writer->entity;
    turn->bytes_left -= (int64_t)bora_submessage_size(submessage);
    return bora_send(turn->context, target, timestamp, submessage);
}

static bool send_fragment(struct bora_turn *turn, const struct bora_target *target,
                          const struct bora_change *change, uint32_t size, uint32_t number)
{
    size_t offset = (size_t)(number - 1) * size;
    struct bora_submessage fragment = {.kind = BORA_DATA_FRAG, .data = describe(change)};
    fragment.data.payload += offset;
    fragment.data.size = (uint32_t)bora_min(size, change->size - offset);
    fragment.data.first_fragment = number;
    fragment.data.fragment_size = size;
    fragment.data.sample_size = change->size;
    return turn->bytes_left > 0 && send_submessage(turn, target, change->timestamp, &fragment);
}

static bool send_in_fragments(struct bora_turn *turn, const struct bora_target *target,
                              const struct bora_change *change, uint32_t *fragments_sent)
{
    uint32_t size = fragment_size(turn, change);
    for (; *fragments_sent < bora_fragment_count(change->size, size); ++*fragments_sent)
        if (!send_fragment(turn, target, change, size, *fragments_sent + 1))
            return false;
    *fragments_sent = 0;
    return true;
}

bool bora_transmit_change(struct bora_turn *turn, const struct bora_target *target,
                          const struct bora_change *change, uint32_t *fragments_sent)
{
    struct bora_context *context = turn->context;
    struct bora_data data = describe(change);
    size_t size = bora_data_size(&data);
    if (bora_unlikely(size + BORA_OUTBOX_OVERHEAD > context->outbox.max_datagram))
        return send_in_fragments(turn, target, change, fragments_sent);
    if (bora_unlikely(!target->address.ip))
        return true;
    if (turn->bytes_left <= 0)
        return false;
    uint8_t *at =
        bora_outbox_append(&context->outbox, target, change->timestamp, size, context->now);
    if (!at)
        return false;
    bora_emit_data(at, bora_target_entity(target), turn->writer->entity, &data);
    turn->bytes_left -= (int64_t)size;
    return true;
}

bool bora_transmit_fragments(struct bora_turn *turn, const struct bora_target *target,
                             const struct bora_change *change, struct bora_number_set *numbers)
{
    uint32_t size = fragment_size(turn, change);
    for (uint64_t number = 0; (number = bora_set_next(numbers, number));) {
        if (number <= bora_fragment_count(change->size, size)) {
            if (!send_fragment(turn, target, change, size, (uint32_t)number))
                return false;
            bora_count(turn->context, BORA_COUNT_REPAIRS);
        }
        bora_set_remove(numbers, number);
    }
    return true;
}

bool bora_transmit_heartbeat(struct bora_turn *turn, const struct bora_target *target,
                             uint64_t first_relevant, uint64_t last)
{
    struct bora_stateful_writer *writer = turn->writer;
    uint64_t oldest = writer->history.oldest ? writer->history.oldest->sequence : writer->last + 1;
    uint64_t first = bora_max(bora_min(oldest, last + 1), first_relevant);
    struct bora_submessage heartbeat = {.kind = BORA_HEARTBEAT,
                                        .heartbeat = {.first = first,
                                                      .last = bora_max(last, first - 1),
                                                      .count = ++writer->heartbeat_count}};
    return send_submessage(turn, target, BORA_ANY_TIMESTAMP, &heartbeat);
}

bool bora_transmit_gap(struct bora_turn *turn, const struct bora_target *target, uint64_t first,
                       uint64_t end)
{
    struct bora_submessage gap = {.kind = BORA_GAP, .gap = {.first = first, .set.base = end}};
    if (!send_submessage(turn, target, BORA_ANY_TIMESTAMP, &gap))
        return false;
    bora_count(turn->context, BORA_COUNT_GAPS);
    return true;
}
