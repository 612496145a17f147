/* Writes little-endian CDR. One generated function makes two passes over a sample: the first
 * validates and measures it, and the second, which cannot fail, writes it. */
#pragma once

#include <bora/cdr/base.h>

BORA_BEGIN_DECLS

typedef struct bora_cdr_writer {
    uint8_t *body; /* after the encapsulation header */
    size_t at;
    unsigned depth;
    bool xcdr2;
    bool measuring;
    bool draft;     /* a sequence of numbers with no buffer stands for room to fill later */
    uint8_t origin; /* of alignment, modulo 8 */
} bora_cdr_writer;

BORA_CDR_INLINE bora_cdr_writer bora_cdr_measuring(bool xcdr2, bool draft)
{
    bora_cdr_writer out = {NULL, 0, 0, xcdr2, true, draft, 0};
    return out;
}

BORA_CDR_INLINE size_t bora_cdr_measured(const bora_cdr_writer *out)
{
    return BORA_CDR_HEADER_SIZE + bora_cdr_align(out->at, 4, false);
}

/* `size` is what measuring gave. */
BORA_CDR_INLINE bora_cdr_writer bora_cdr_writing(bool xcdr2, void *payload, size_t size)
{
    memset((uint8_t *)payload + size - 4, 0, 4); /* covers the padding at the end */
    bora_cdr_writer out = {(uint8_t *)payload + BORA_CDR_HEADER_SIZE, 0, 0, xcdr2, false, false, 0};
    return out;
}

/* Writes the encapsulation header, whose last two bits count the padding at the end. */
BORA_CDR_INLINE void bora_cdr_written(const bora_cdr_writer *out, bora_cdr_extensibility kind)
{
    uint32_t id = (out->xcdr2 ? (uint32_t)kind : BORA_CDR_XCDR1_ID(kind)) + 1;
    uint32_t header = id << 8 | (uint32_t)(-out->at & 3) << 24;
    memcpy(out->body - BORA_CDR_HEADER_SIZE, &header, sizeof header);
}

/* Pads to `alignment` and passes over `size` bytes, at least as many. Returns their offset. */
BORA_CDR_INLINE size_t bora_cdr_reserve(bora_cdr_writer *out, size_t alignment, size_t size)
{
    /* Zeroing the most that padding can be needs no branch; the value overwrites the excess. */
    if (!out->measuring && alignment > 1)
        memset(out->body + out->at, 0, alignment);
    size_t start = bora_cdr_align_from(out->origin, out->at, alignment, out->xcdr2);
    out->at = start + size;
    return start;
}

BORA_CDR_INLINE void bora_cdr_put(bora_cdr_writer *out, size_t alignment, const void *from,
                                  size_t size)
{
    size_t start = bora_cdr_reserve(out, alignment, size);
    if (!out->measuring)
        memcpy(out->body + start, from, size);
}

BORA_CDR_INLINE void bora_cdr_put_uint(bora_cdr_writer *out, size_t width, uint32_t value)
{
    bora_cdr_put(out, width, &value, width);
}

/* The elements of a sequence whose memory is its wire form. An empty one has no padding. */
BORA_CDR_INLINE bool bora_cdr_put_elements(bora_cdr_writer *out, size_t alignment,
                                           const void *buffer, size_t size)
{
    if (size == 0)
        return true;
    if (buffer) {
        bora_cdr_put(out, alignment, buffer, size);
        return true;
    }
    bora_cdr_reserve(out, alignment, size);
    return out->draft || !out->measuring;
}

BORA_CDR_INLINE bool bora_cdr_put_bools(bora_cdr_writer *out, const void *values, size_t count)
{
    if (count)
        bora_cdr_put(out, 1, values, count);
    return !out->measuring || bora_cdr_all_bools(values, count);
}

BORA_CDR_INLINE bool bora_cdr_put_enum(bora_cdr_writer *out, size_t width, const void *from,
                                       bora_cdr_validator *valid)
{
    uint32_t value = (uint32_t)bora_cdr_load(from, 4, false);
    bora_cdr_put_uint(out, width, value);
    return !out->measuring || valid(value);
}

BORA_CDR_INLINE bool bora_cdr_put_wchar(bora_cdr_writer *out, size_t width, wchar_t value)
{
    bora_cdr_put_uint(out, width, (uint32_t)value);
    return width == 4 || (uint32_t)value <= UINT16_MAX;
}

BORA_CDR_INLINE bool bora_cdr_put_length(bora_cdr_writer *out, uint32_t length, uint32_t bound)
{
    bora_cdr_put_uint(out, 4, length);
    return !out->measuring || length <= bound;
}

/* `size` includes the terminator. */
BORA_CDR_INLINE void bora_cdr_put_text(bora_cdr_writer *out, const char *text, size_t size)
{
    bora_cdr_put_uint(out, 4, (uint32_t)size);
    bora_cdr_put(out, 1, text, size);
}

/* NULL is the empty string. A bounded string is an array of `bound` + 1. */
BORA_CDR_INLINE bool bora_cdr_put_string(bora_cdr_writer *out, const char *text, uint32_t bound)
{
    if (!text)
        text = "";
    size_t size = 0;
    if (bound == BORA_CDR_UNBOUNDED) {
        size = strlen(text) + 1;
    } else {
        const char *end = (const char *)memchr(text, 0, (size_t)bound + 1);
        BORA_TRY(end);
        size = (size_t)(end - text) + 1;
    }
    bora_cdr_put_text(out, text, size);
    return true;
}

/* UTF-16 with no terminator. With a `width` of 2 the length counts bytes, as the standard says;
 * with 4 it counts code units, each in 4 bytes, as ROS 2 and Fast CDR 1 do. */
BORA_API bool bora_cdr_put_wstring(bora_cdr_writer *out, const wchar_t *text, uint32_t bound,
                                   size_t width);

/* Starts a value that XCDR2 prefixes with its size. Returns what bora_cdr_put_close() needs. */
BORA_CDR_INLINE size_t bora_cdr_put_open(bora_cdr_writer *out)
{
    if (out->xcdr2)
        bora_cdr_reserve(out, 4, 4);
    return out->at;
}

BORA_CDR_INLINE void bora_cdr_put_close(bora_cdr_writer *out, size_t start)
{
    uint32_t size = (uint32_t)(out->at - start);
    if (out->xcdr2 && !out->measuring)
        memcpy(out->body + start - sizeof size, &size, sizeof size);
}

BORA_END_DECLS
