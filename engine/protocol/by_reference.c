#include "engine/protocol/by_reference.h"

#include "engine/protocol/stateful_writer.h"

#define INLINE_QOS_ROOM \
    (BORA_MAX_DATAGRAM_WITH_EXTERNAL - BORA_MESSAGE_OVERHEAD - BORA_DATA_HEADER_SIZE)

static uint32_t emit_message(uint8_t *start, const struct bora_turn *turn,
                             const struct bora_target *target, const struct bora_change *change)
{
    uint8_t *at = bora_store(start, target->origin->header, BORA_HEADER_SIZE);
    if (target->endpoint)
        at = bora_emit_info_dst(at, &target->endpoint->prefix);
    at = bora_emit_info_ts(at, change->timestamp);
    struct bora_data data = bora_change_data(change);
    data.size = 0;
    uint8_t *end = bora_emit_data(at, bora_target_entity(target), turn->entity, &data);
    at[1] |= BORA_FLAG_EXTERNAL_PAYLOAD;
    return (uint32_t)(end - start);
}

/* The datagram holds nothing else, so that no other sample can keep the buffer from its writer. */
BORA_NOINLINE BORA_HOT_PATH enum bora_external_send
bora_transmit_by_reference(struct bora_turn *turn, const struct bora_target *target,
                           const struct bora_change *change)
{
    struct bora_context *context = turn->context;
    struct bora_tx_burst *tx = &context->tx;
    struct bora_external_buffer external = {.bytes = change->payload, .size = change->size};
    if (!(tx->queue->external_members >> target->address.member & 1) ||
        !tx->queue->ops->send_external || change->traits & (BORA_KEY_ONLY | target->variants) ||
        !bora_target_admits_all(target) || bora_inline_qos_size(change->traits) > INLINE_QOS_ROOM ||
        !(external.buffer = bora_change_lend(change)))
        return BORA_EXTERNAL_DECLINED;
    bora_tx_burst_flush(tx, context->now); /* or it would overtake what is there */
    if (turn->bytes_left <= 0 || tx->count)
        return BORA_EXTERNAL_FULL;

    uint8_t message[BORA_MAX_DATAGRAM_WITH_EXTERNAL];
    struct bora_frame frame = {.data = message,
                               .size = emit_message(message, turn, target, change),
                               .to = target->address,
                               .from_port = target->origin->port,
                               .huge_message = change->size > BORA_HUGE_MESSAGE};
    enum bora_external_send result =
        tx->queue->ops->send_external(tx->queue, &frame, &external, context->now);
    if (result == BORA_EXTERNAL_FULL)
        tx->blocked = true;
    else if (result == BORA_EXTERNAL_TAKEN) /* a rate limit is about samples, however they go */
        turn->bytes_left -= frame.size + (turn->writer->bytes_per_second ? change->size : 0);
    return result;
}

BORA_NOINLINE bool bora_writer_proxy_receive_by_reference(struct bora_writer_proxy *proxy,
                                                          const struct bora_data *data,
                                                          const struct bora_reception *reception,
                                                          const struct bora_buffer *datagram,
                                                          struct bora_context *context)
{
    struct bora_data whole = *data;
    whole.traits &= ~(uint32_t)BORA_EXTERNAL_PAYLOAD;
    enum bora_external_lookup opening =
        bora_external_buffer_find(datagram, &whole.payload, &whole.size);
    if (opening == BORA_EXTERNAL_UNMAPPED)
        return false;
    if (opening == BORA_EXTERNAL_FOUND && whole.size >= BORA_ENCAPSULATION_SIZE)
        return bora_writer_proxy_receive_data(proxy, &whole, reception, context);
    bora_count(context, BORA_COUNT_BAD_REFERENCE);
    return true;
}
