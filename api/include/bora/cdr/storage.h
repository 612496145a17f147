/* Fills the parts of a sample that live on the heap, reusing what they already hold. A function
 * that fails for want of memory says so in the reader, and leaves the sample safe to free. */
#pragma once

#include <bora/cdr/reader.h>

BORA_BEGIN_DECLS

/* The layout of every generated sequence type. */
typedef struct __attribute__((may_alias)) bora_cdr_sequence {
    uint32_t maximum;
    uint32_t length;
    void *buffer;
    bool release;
    uint8_t padding[7];
} bora_cdr_sequence;

/* Gives a sequence room for `length` elements. It keeps those that it has, and zeroes the next. */
BORA_API bool bora_cdr_grow(bora_cdr_sequence *sequence, uint32_t length, size_t element_size);

BORA_CDR_INLINE bool bora_cdr_resize(bora_cdr_reader *in, void *to, uint32_t length,
                                     size_t element_size)
{
    bora_cdr_sequence *sequence = (bora_cdr_sequence *)to;
    if (length > sequence->maximum && !bora_cdr_grow(sequence, length, element_size)) {
        in->out_of_memory = true;
        return false;
    }
    sequence->length = length;
    memset(sequence->padding, 0, sizeof sequence->padding);
    return true;
}

/* Reads the length of a sequence that is to be given room. Each element takes at least `wire_size`
 * bytes, and no byte is counted twice, so nested lengths cannot multiply what a payload makes us
 * allocate. */
BORA_CDR_INLINE bool bora_cdr_claim_elements(bora_cdr_reader *in, uint32_t bound, size_t wire_size,
                                             uint32_t *length)
{
    BORA_TRY(bora_cdr_get_length(in, bound, length));
    size_t claim = *length * wire_size;
    BORA_TRY(claim <= in->end - in->at && claim <= in->unclaimed);
    in->unclaimed -= claim;
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_sequence(bora_cdr_reader *in, void *to, uint32_t bound,
                                           size_t wire_size, size_t element_size)
{
    uint32_t length = 0;
    BORA_TRY(bora_cdr_claim_elements(in, bound, wire_size, &length));
    return bora_cdr_resize(in, to, length, element_size);
}

/* How many elements of a sequence may hold storage. */
BORA_CDR_INLINE uint32_t bora_cdr_held(const void *of)
{
    const bora_cdr_sequence *sequence = (const bora_cdr_sequence *)of;
    if (!sequence->buffer)
        return 0;
    return sequence->maximum > sequence->length ? sequence->maximum : sequence->length;
}

/* Frees a sequence's buffer and empties it, unless the buffer is the caller's. */
BORA_API void bora_cdr_free_sequence(void *of);

/* These take the address of a pointer. The first points it to zeroed memory, if it is NULL. */
BORA_API bool bora_cdr_allocate(bora_cdr_reader *in, void *pointer, size_t size);
BORA_API void bora_cdr_free(void *pointer);

/* `size` includes the terminator. */
BORA_API bool bora_cdr_assign(bora_cdr_reader *in, void *pointer, const void *text, size_t size);

/* Passes on the result of bora_cdr_allocate() or bora_cdr_assign(), given NULL for the reader. A
 * reader that no call has seen can stay in registers. */
BORA_CDR_INLINE bool bora_cdr_allocated(bora_cdr_reader *in, bool allocated)
{
    if (!allocated)
        in->out_of_memory = true;
    return allocated;
}

BORA_CDR_INLINE bool bora_cdr_get_string(bora_cdr_reader *in, char **to)
{
    size_t size = bora_cdr_skip_string(in, BORA_CDR_UNBOUNDED);
    return size &&
           bora_cdr_allocated(in, bora_cdr_assign(NULL, to, bora_cdr_skipped(in, size), size));
}

BORA_CDR_INLINE bool bora_cdr_get_bounded_string(bora_cdr_reader *in, char *to, uint32_t bound)
{
    size_t size = bora_cdr_skip_string(in, bound);
    BORA_TRY(size);
    memcpy(to, bora_cdr_skipped(in, size), size - 1);
    memset(to + size - 1, 0, (size_t)bound + 2 - size);
    return true;
}

/* `width` is as for bora_cdr_put_wstring(). */
BORA_API bool bora_cdr_get_wstring(bora_cdr_reader *in, wchar_t **to, size_t width);
BORA_API bool bora_cdr_get_bounded_wstring(bora_cdr_reader *in, wchar_t *to, uint32_t bound,
                                           size_t width);

/* The most UTF-16 code units that the next wide string can have, if it is valid. */
BORA_CDR_INLINE uint32_t bora_cdr_most_wide_units(const bora_cdr_reader *in, uint32_t bound,
                                                  size_t width)
{
    bora_cdr_reader next = *in;
    uint32_t length = 0;
    if (!bora_cdr_get_uint(&next, 4, &length))
        return 0;
    size_t size = width == 2 ? length : length * width;
    if (size > next.end - next.at)
        return 0;
    return size / 2 < bound ? (uint32_t)(size / 2) : bound;
}

/* What a decoder returns. */
BORA_CDR_INLINE int bora_cdr_result(const bora_cdr_reader *in, bool decoded)
{
    if (decoded)
        return 0;
    return in->out_of_memory ? -ENOMEM : -EBADMSG;
}

BORA_END_DECLS
