/* UTF-16's surrogate pairs, and the slots of 2 or 4 bytes that hold code units in a payload. */
#pragma once

#include <bora/cdr/base.h>

#define BORA_LAST_CODE_POINT 0x10ffffu
#define BORA_FIRST_PAIRED 0x10000u
#define BORA_HIGH_SURROGATE 0xd800u
#define BORA_LOW_SURROGATE 0xdc00u
#define BORA_SURROGATE_BITS 0x3ffu

static inline uint32_t bora_utf16_load(const uint8_t *slot, size_t width, bool swap)
{
    return (uint32_t)(width == 2 ? bora_cdr_load(slot, 2, swap) : bora_cdr_load(slot, 4, swap));
}

static inline bool bora_utf16_is_high(uint32_t unit)
{
    return (unit & ~BORA_SURROGATE_BITS) == BORA_HIGH_SURROGATE;
}

static inline bool bora_utf16_is_low(uint32_t unit)
{
    return (unit & ~BORA_SURROGATE_BITS) == BORA_LOW_SURROGATE;
}

static inline uint32_t bora_utf16_join(uint32_t high, uint32_t low)
{
    return BORA_FIRST_PAIRED + ((high & BORA_SURROGATE_BITS) << 10) + (low & BORA_SURROGATE_BITS);
}

/* Returns how many code units a code point takes. */
static inline size_t bora_utf16_split(uint32_t point, uint32_t units[2])
{
    units[0] = point;
    if (point < BORA_FIRST_PAIRED)
        return 1;
    units[0] = BORA_HIGH_SURROGATE | (point - BORA_FIRST_PAIRED) >> 10;
    units[1] = BORA_LOW_SURROGATE | (point & BORA_SURROGATE_BITS);
    return 2;
}
