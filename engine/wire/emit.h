/* Writes RTPS submessages, little-endian, into room that the caller has measured. Each function
 * returns the position after what it wrote. Any thread. */
#pragma once

#include "engine/wire/submessage.h"
#include "engine/wire/timestamp.h"

#define BORA_INFO_TS_SIZE 12 /* at most */
#define BORA_INFO_DST_SIZE 16
#define BORA_DATA_HEADER_SIZE 24
#define BORA_DATA_FRAG_HEADER_SIZE 36

static inline uint8_t *bora_emit_submessage_header(uint8_t *at, enum bora_submessage_kind kind,
                                                   unsigned flags, size_t total_size)
{
    return bora_store32(at, kind | (flags | BORA_FLAG_LITTLE_ENDIAN) << 8 |
                                (uint32_t)(total_size - BORA_SUBMESSAGE_HEADER_SIZE) << 16);
}

static inline uint8_t *bora_emit_sequence(uint8_t *at, uint64_t sequence)
{
    return bora_store32(bora_store32(at, (uint32_t)(sequence >> 32)), (uint32_t)sequence);
}

static inline uint8_t *bora_emit_info_ts(uint8_t *at, bora_wall_time timestamp)
{
    if (bora_same(timestamp, BORA_NO_TIMESTAMP))
        return bora_emit_submessage_header(at, BORA_INFO_TS, BORA_FLAG_INVALIDATE, 4);
    return bora_time_store(bora_emit_submessage_header(at, BORA_INFO_TS, 0, BORA_INFO_TS_SIZE),
                           timestamp.ns);
}

uint8_t *bora_emit_header(uint8_t *at, const struct bora_prefix *source);
uint8_t *bora_emit_info_dst(uint8_t *at, const struct bora_prefix *destination);

static inline size_t bora_inline_qos_size(uint32_t traits)
{
    if (bora_likely(!(traits & (BORA_HAS_KEY_HASH | BORA_NOT_ALIVE | BORA_IN_SET | BORA_ENDS_SET |
                                BORA_HAS_WRITE_TIME | BORA_HAS_IDENTITIES | BORA_IN_GROUP))))
        return 0;
    return (traits & BORA_HAS_KEY_HASH ? 20 : 0) + (traits & BORA_NOT_ALIVE ? 8 : 0) +
           (traits & (BORA_IN_SET | BORA_ENDS_SET) ? 12 : 0) +
           (traits & BORA_HAS_WRITE_TIME ? 12 : 0) + (traits & BORA_HAS_ORIGINAL ? 32 : 0) +
           (traits & BORA_HAS_RELATED ? 56 : 0) +
           (traits & BORA_IN_GROUP ? 32 + (traits & BORA_IN_SET ? 12 : 0) : 0) + 4;
}

uint8_t *bora_emit_inline_qos(uint8_t *at, const struct bora_data *data);

/* DATA is the hot path, so it has functions of its own. Its payload is a multiple of 4 bytes. */
static inline size_t bora_data_size(const struct bora_data *data)
{
    return BORA_DATA_HEADER_SIZE + bora_inline_qos_size(data->traits) + data->size;
}

static inline uint8_t *bora_emit_data(uint8_t *at, uint32_t reader, uint32_t writer,
                                      const struct bora_data *data)
{
    bool inline_qos = bora_inline_qos_size(data->traits) != 0;
    unsigned content = data->traits & BORA_KEY_ONLY ? BORA_FLAG_KEY : BORA_FLAG_DATA;
    at = bora_emit_submessage_header(
        at, BORA_DATA, (inline_qos ? BORA_FLAG_INLINE_QOS : 0) | (data->size ? content : 0),
        bora_data_size(data));
    at = bora_store32(at, (BORA_DATA_HEADER_SIZE - 8) << 16); /* octetsToInlineQos */
    at = bora_store32_big(bora_store32_big(at, reader), writer);
    at = bora_emit_sequence(at, data->sequence);
    if (inline_qos)
        at = bora_emit_inline_qos(at, data);
    return bora_store(at, data->payload, data->size);
}

/* Any submessage that bora_parse_next() can return. */
size_t bora_submessage_size(const struct bora_submessage *submessage);
uint8_t *bora_emit(uint8_t *at, const struct bora_submessage *submessage);
