/* Text where it lies in a payload, and the UTF-16 of wide strings. Any thread; nothing allocates.
 */
#pragma once

#include <bora/cdr/reader.h>

#define BORA_LAST_CODE_POINT 0x10ffffu
#define BORA_FIRST_PAIRED 0x10000u
#define BORA_HIGH_SURROGATE 0xd800u
#define BORA_LOW_SURROGATE 0xdc00u
#define BORA_SURROGATE_BITS 0x3ffu

/* A string without its terminator, at any address. With a `width` of 1 it is bytes. With 2 or 4 it
 * is UTF-16 code units of that size, though 4 bytes may also hold a whole code point. */
struct bora_text {
    const uint8_t *bytes;
    uint32_t size; /* in bytes */
    uint8_t width;
    bool swap;
};

static inline uint32_t bora_utf16_peek(const struct bora_text *text)
{
    return (uint32_t)(text->width == 2 ? bora_cdr_load(text->bytes, 2, text->swap)
                                       : bora_cdr_load(text->bytes, 4, text->swap));
}

/* Removes the first character of a wide text that is not empty, and returns its code point. A
 * surrogate that is not part of a pair is returned as it is. */
static inline uint32_t bora_utf16_next(struct bora_text *text)
{
    uint32_t point = bora_utf16_peek(text), size = text->width;
    struct bora_text rest = {text->bytes + size, text->size - size, text->width, text->swap};
    if ((point & ~BORA_SURROGATE_BITS) == BORA_HIGH_SURROGATE && rest.size &&
        (bora_utf16_peek(&rest) & ~BORA_SURROGATE_BITS) == BORA_LOW_SURROGATE) {
        point = BORA_FIRST_PAIRED + ((point & BORA_SURROGATE_BITS) << 10) +
                (bora_utf16_peek(&rest) & BORA_SURROGATE_BITS);
        size *= 2;
    }
    text->bytes += size;
    text->size -= size;
    return point;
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

/* Reads a wide string whose length counts bytes, or else units of `width` bytes. It checks only
 * that the payload holds them. */
static inline bool bora_utf16_get(bora_cdr_reader *in, size_t width, bool counts_bytes,
                                  struct bora_text *text)
{
    uint32_t length = 0;
    BORA_TRY(bora_cdr_get_uint(in, 4, &length));
    size_t size = counts_bytes ? length : length * width;
    BORA_TRY((size & (width - 1)) == 0 && bora_cdr_skip(in, 1, size));
    *text =
        (struct bora_text){bora_cdr_skipped(in, size), (uint32_t)size, (uint8_t)width, in->swap};
    return true;
}

/* Reads a wide string as generated code does, which also checks its characters and its bound.
 * `units` gets its length in UTF-16 code units. */
static inline bool bora_utf16_get_checked(bora_cdr_reader *in, uint32_t bound, size_t width,
                                          struct bora_text *text, size_t *units)
{
    BORA_TRY(bora_utf16_get(in, width, width == 2, text));
    *units = 0;
    for (struct bora_text rest = *text; rest.size;) {
        uint32_t point = bora_utf16_next(&rest);
        BORA_TRY(point != 0 && point <= BORA_LAST_CODE_POINT);
        *units += 1 + (point >= BORA_FIRST_PAIRED);
    }
    return *units <= bound;
}
