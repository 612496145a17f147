/* Unaligned loads and stores. Bora reads both byte orders and writes little-endian. */
#pragma once

#include "engine/base/util.h"

#include <endian.h>

static inline uint16_t bora_load16(const uint8_t *at, bool little)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return bora_likely(little) ? le16toh(value) : be16toh(value);
}

static inline uint32_t bora_load32(const uint8_t *at, bool little)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return bora_likely(little) ? le32toh(value) : be32toh(value);
}

/* Each store returns the position after what it wrote. */
static inline uint8_t *bora_store(uint8_t *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

static inline uint8_t *bora_store16(uint8_t *at, uint16_t value)
{
    value = htole16(value);
    return bora_store(at, &value, sizeof value);
}

static inline uint8_t *bora_store32(uint8_t *at, uint32_t value)
{
    value = htole32(value);
    return bora_store(at, &value, sizeof value);
}

/* For what RTPS defines as an array of octets, such as an entity id. */
static inline uint8_t *bora_store32_big(uint8_t *at, uint32_t value)
{
    value = htobe32(value);
    return bora_store(at, &value, sizeof value);
}

/* The 64-bit forms are always little-endian. */
static inline uint64_t bora_load64(const uint8_t *at)
{
    return (uint64_t)bora_load32(at + 4, true) << 32 | bora_load32(at, true);
}

static inline uint8_t *bora_store64(uint8_t *at, uint64_t value)
{
    return bora_store32(bora_store32(at, (uint32_t)value), (uint32_t)(value >> 32));
}
