/* Reads CDR of either version and byte order from untrusted bytes at any address. A function that
 * returns false has found them to be no value of the type, and the reader is then of no use. */
#pragma once

#include <bora/cdr/base.h>

BORA_BEGIN_DECLS

typedef struct bora_cdr_reader {
    const uint8_t *body; /* after the encapsulation header */
    size_t at;           /* never past `end` */
    size_t end;          /* of the innermost delimited value */
    size_t unclaimed;    /* bytes that no sequence has yet counted on for its elements */
    unsigned depth;
    bool xcdr2;
    bool swap;
    bool open_ended; /* the next struct is an appendable one that ends where the payload does */
    bool keys_only;  /* members that are no part of the key are left out */
    bool flat;       /* headers are left out too, and key members are in order of id */
    bool out_of_memory;
    uint8_t origin; /* of alignment, modulo 8 */
} bora_cdr_reader;

BORA_CDR_INLINE bora_cdr_reader bora_cdr_reading(const void *body, size_t size, bool xcdr2,
                                                 bool swap)
{
    bora_cdr_reader in = {
        (const uint8_t *)body, 0, size, size, 0, xcdr2, swap, false, false, false, false, 0};
    return in;
}

/* Checks the encapsulation header against what the outermost type allows. */
BORA_CDR_INLINE bool bora_cdr_begin(bora_cdr_reader *in, const void *payload, size_t size,
                                    bora_cdr_extensibility kind, bool xcdr2_only)
{
    const uint8_t *header = (const uint8_t *)payload;
    BORA_TRY(size >= BORA_CDR_HEADER_SIZE && size <= INT32_MAX);
    unsigned id = (unsigned)bora_cdr_load(header, 2, false) & 0xfeff; /* less the byte order */
    bool xcdr2 = id == (unsigned)kind << 8;
    BORA_TRY(xcdr2 || (id == BORA_CDR_XCDR1_ID(kind) << 8 && !xcdr2_only));
    size_t overhead = BORA_CDR_HEADER_SIZE + (header[3] & 3u);
    BORA_TRY(size >= overhead);
    *in = bora_cdr_reading(header + BORA_CDR_HEADER_SIZE, size - overhead, xcdr2, !(header[1] & 1));
    in->open_ended = kind == BORA_CDR_APPENDABLE;
    return true;
}

#define BORA_CDR_ORIGIN_SHIFT 29

/* The offset in the payload, which is never 0, with the origin in its top bit. */
BORA_CDR_INLINE uint32_t bora_cdr_position(const bora_cdr_reader *in)
{
    return (uint32_t)(BORA_CDR_HEADER_SIZE + in->at) +
           ((uint32_t)in->origin << BORA_CDR_ORIGIN_SHIFT);
}

BORA_CDR_INLINE void bora_cdr_move_to(bora_cdr_reader *in, uint32_t position)
{
    in->at = (size_t)(position & INT32_MAX) - BORA_CDR_HEADER_SIZE;
    in->origin = position >> BORA_CDR_ORIGIN_SHIFT & 4;
}

/* A scan validates a value. Given an array `at`, it also notes the position of each member there,
 * or 0 for one that is absent. This member started `back` bytes ago. */
BORA_CDR_INLINE void bora_cdr_note(const bora_cdr_reader *in, uint32_t *at, size_t index,
                                   uint32_t back)
{
    if (at)
        at[index] = bora_cdr_position(in) - back;
}

BORA_CDR_INLINE void bora_cdr_note_none(uint32_t *at, size_t count)
{
    if (at)
        memset(at, 0, count * sizeof *at);
}

BORA_CDR_INLINE bool bora_cdr_skip(bora_cdr_reader *in, size_t alignment, size_t size)
{
    size_t next = bora_cdr_align_from(in->origin, in->at, alignment, in->xcdr2) + size;
    BORA_TRY(next <= in->end);
    in->at = next;
    return true;
}

/* The `size` bytes that were just skipped. */
BORA_CDR_INLINE const uint8_t *bora_cdr_skipped(const bora_cdr_reader *in, size_t size)
{
    return in->body + (in->at - size);
}

/* The elements of a sequence of fixed layout. An empty one has no padding. */
BORA_CDR_INLINE bool bora_cdr_skip_elements(bora_cdr_reader *in, size_t alignment, size_t size)
{
    return size == 0 || bora_cdr_skip(in, alignment, size);
}

/* Copies numbers of one `width`. With a width of 0, byte order is left to the caller. */
BORA_CDR_INLINE bool bora_cdr_get(bora_cdr_reader *in, size_t alignment, void *to, size_t size,
                                  size_t width)
{
    if (size == 0)
        return true;
    BORA_TRY(bora_cdr_skip(in, alignment, size));
    memcpy(to, bora_cdr_skipped(in, size), size);
    if (width > 1 && in->swap)
        bora_cdr_swap(to, size, width);
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_uint(bora_cdr_reader *in, size_t width, uint32_t *value)
{
    BORA_TRY(bora_cdr_skip(in, width, width));
    *value = (uint32_t)bora_cdr_load(bora_cdr_skipped(in, width), width, in->swap);
    return true;
}

/* In the next three, `to` may be NULL. */
BORA_CDR_INLINE bool bora_cdr_get_bools(bora_cdr_reader *in, void *to, size_t count)
{
    BORA_TRY(bora_cdr_skip(in, 1, count));
    BORA_TRY(bora_cdr_all_bools(bora_cdr_skipped(in, count), count));
    if (to && count)
        memcpy(to, bora_cdr_skipped(in, count), count);
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_enum(bora_cdr_reader *in, size_t width, void *to,
                                       bora_cdr_validator *valid)
{
    uint32_t value = 0;
    BORA_TRY(bora_cdr_get_uint(in, width, &value) && valid(value));
    if (to)
        memcpy(to, &value, sizeof value);
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_wchar(bora_cdr_reader *in, size_t width, wchar_t *to)
{
    uint32_t value = 0;
    BORA_TRY(bora_cdr_get_uint(in, width, &value));
    if (to)
        *to = (wchar_t)value;
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_length(bora_cdr_reader *in, uint32_t bound, uint32_t *length)
{
    return bora_cdr_get_uint(in, 4, length) && *length <= bound;
}

/* Gives the string's size with its terminator, or 0 if it is malformed. */
BORA_CDR_INLINE size_t bora_cdr_skip_string(bora_cdr_reader *in, uint32_t bound)
{
    uint32_t size = 0;
    if (!bora_cdr_get_uint(in, 4, &size) || size == 0 || size - 1 > bound ||
        !bora_cdr_skip(in, 1, size) || *bora_cdr_skipped(in, 1) != 0)
        return 0;
    return size;
}

/* `width` is as for bora_cdr_put_wstring(). */
BORA_API bool bora_cdr_skip_wstring(bora_cdr_reader *in, uint32_t bound, size_t width);

/* What to go back to after a delimited value. */
typedef struct bora_cdr_scope {
    size_t outer_end;
    bool may_end_early;
} bora_cdr_scope;

/* Enters a value that XCDR2 prefixes with its size. */
BORA_CDR_INLINE bool bora_cdr_open(bora_cdr_reader *in, bora_cdr_scope *scope)
{
    scope->outer_end = in->end;
    scope->may_end_early = in->xcdr2 || in->open_ended;
    in->open_ended = false;
    if (in->xcdr2) {
        uint32_t size = 0;
        BORA_TRY(bora_cdr_get_uint(in, 4, &size) && size <= in->end - in->at);
        in->end = in->at + size;
    }
    return true;
}

/* Whether the writer's type has another member. Bytes that could only be padding do not count. */
BORA_CDR_INLINE bool bora_cdr_more(const bora_cdr_reader *in, const bora_cdr_scope *scope,
                                   size_t alignment)
{
    return !scope->may_end_early ||
           bora_cdr_align_from(in->origin, in->at, alignment, in->xcdr2) < in->end;
}

/* Skips the members that only the writer's type has. */
BORA_CDR_INLINE void bora_cdr_close(bora_cdr_reader *in, const bora_cdr_scope *scope)
{
    if (in->xcdr2)
        in->at = in->end;
    in->end = scope->outer_end;
}

/* A member that has a header. */
typedef struct bora_cdr_member {
    size_t outer_end;
    uint32_t id;
    bool must_understand;
    bool may_be_padded;
} bora_cdr_member;

/* XCDR2 only. */
BORA_API bool bora_cdr_open_member(bora_cdr_reader *in, bora_cdr_member *member);

/* Skips a member that only the writer's type has. */
BORA_CDR_INLINE bool bora_cdr_ignore_member(bora_cdr_reader *in, const bora_cdr_member *member)
{
    in->at = in->end;
    return !member->must_understand;
}

/* Bytes left over mean that the writer gives the member another type. XCDR1's sizes are exact, but
 * RTPS's parameters count their padding, so zeros may follow. */
BORA_CDR_INLINE bool bora_cdr_close_member(bora_cdr_reader *in, const bora_cdr_member *member)
{
    if (in->at != in->end) {
        BORA_TRY(member->may_be_padded && in->end - in->at <= 3);
        for (; in->at < in->end; in->at++)
            BORA_TRY(in->xcdr2 || in->body[in->at] == 0);
    }
    in->end = member->outer_end;
    return true;
}

BORA_END_DECLS
