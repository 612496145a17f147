#include "tests/sim/forge.h"

struct forged forge_message(const struct bora_prefix *source,
                            const struct bora_submessage *submessage)
{
    struct forged message;
    message.size =
        (size_t)(bora_emit(bora_emit_header(message.bytes, source), submessage) - message.bytes);
    return message;
}

struct bora_participant_data forge_participant(uint32_t serial)
{
    struct bora_participant_data data = {
        .prefix = {{0xf0}}, .builtin_endpoints = 0x3f, .lease = BORA_INFINITE};
    bora_store32(data.prefix.bytes + 8, serial);
    return data;
}

struct forged forge_announcement(const struct bora_participant_data *data)
{
    uint8_t payload[4096];
    size_t size = bora_participant_data_encode(data, payload, sizeof payload);
    return forge_message(&data->prefix,
                         &(struct bora_submessage){
                             .kind = BORA_DATA,
                             .writer = BORA_ENTITY_SPDP_WRITER,
                             .data = {.sequence = 1, .payload = payload, .size = (uint32_t)size}});
}
