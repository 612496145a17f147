/* Samples read and filled where they lie. bora-idl generates a view and a draft of each type, with
 * an accessor for each member; these are what the accessors return.
 *
 * All of them point into a payload and are valid as long as it is. None allocates. */
#pragma once

#include <bora/cdr/reader.h>

BORA_BEGIN_DECLS

/* The payload behind a view. */
typedef struct bora_view {
    const uint8_t *payload;
    uint32_t size;
    bool xcdr2;
    bool swap;
} bora_view;

/* An array or sequence of numbers. Octets and characters can be used through `bytes`. Wider
 * numbers may be misaligned or in the other byte order, so use bora_span_read(). */
typedef struct bora_span {
    const uint8_t *bytes;
    uint32_t length; /* in elements */
    uint8_t width;   /* bytes in each */
    bool swap;
} bora_span;

/* Copies `count` elements from index `first` on. -ERANGE, with none copied, if any is missing; that
 * is its only failure, and sets no bora_last_error(). */
BORA_API int bora_span_read(bora_span span, size_t first, size_t count, void *values);

/* An array or sequence of numbers in a draft, to fill in host byte order. `data` is aligned for
 * the elements, except that 8-byte numbers are aligned to only 4 in XCDR2, and in a type that has
 * anything mutable or optional: memcpy() those. */
typedef struct bora_room {
    void *data;
    uint32_t length; /* in elements */
} bora_room;

/* What is left of an array or sequence of strings, structs or unions. Step through it with
 * bora_next_string() or the element type's generated _view_next(). */
typedef struct bora_elements {
    bora_view source;
    uint32_t at;
    uint32_t remaining;
} bora_elements;

/* Returns the next string, or NULL after the last. */
BORA_API const char *bora_next_string(bora_elements *elements);

/* The rest is for generated code. `at` is a position in the payload that a scan has validated, or 0
 * for a member that it lacks. */

BORA_CDR_INLINE bora_view bora_view_of(const bora_cdr_reader *in, size_t size)
{
    bora_view view = {in->body - BORA_CDR_HEADER_SIZE, (uint32_t)size, in->xcdr2, in->swap};
    return view;
}

BORA_CDR_INLINE bora_cdr_reader bora_view_reader(const bora_view *view, uint32_t at)
{
    bora_cdr_reader in =
        bora_cdr_reading(view->payload + BORA_CDR_HEADER_SIZE, view->size - BORA_CDR_HEADER_SIZE,
                         view->xcdr2, view->swap);
    bora_cdr_move_to(&in, at);
    return in;
}

BORA_CDR_INLINE const uint8_t *bora_view_address(const bora_view *view, uint32_t at, size_t width)
{
    bora_cdr_reader in = bora_view_reader(view, at);
    return in.body + bora_cdr_align_from(in.origin, in.at, width, in.xcdr2);
}

/* Widens a number of `width` bytes to `size`. Leaves `value` alone if the member is absent. */
BORA_CDR_INLINE void bora_view_load(const bora_view *view, uint32_t at, size_t width, void *value,
                                    size_t size)
{
    if (at) {
        uint64_t bits = bora_cdr_load(bora_view_address(view, at, width), width, view->swap);
        memcpy(value, &bits, size);
    }
}

/* False if the member is absent, or the value does not fit in `width` bytes. */
BORA_CDR_INLINE bool bora_view_store(const bora_view *view, uint32_t at, size_t width,
                                     const void *value, size_t size)
{
    BORA_TRY(at && bora_cdr_load(value, size, false) == bora_cdr_load(value, width, false));
    memcpy((void *)bora_view_address(view, at, width), value, width);
    return true;
}

/* bora_view_load() and bora_view_store() for a long double. */
BORA_API void bora_view_load_long_double(const bora_view *view, uint32_t at, long double *value);
BORA_API bool bora_view_store_long_double(const bora_view *view, uint32_t at,
                                          const long double *value);

BORA_CDR_INLINE const char *bora_view_string(const bora_view *view, uint32_t at, const char *absent)
{
    return at ? (const char *)bora_view_address(view, at, 4) + 4 : absent;
}

/* `length` is an array's, or 0 for a sequence. `delimited`: XCDR2 prefixes it with its size. */
BORA_API bora_elements bora_view_elements(const bora_view *view, uint32_t at, uint32_t length,
                                          bool delimited);
BORA_API bora_span bora_view_span(const bora_view *view, uint32_t at, uint32_t length,
                                  bool delimited, size_t width);

BORA_CDR_INLINE bora_room bora_view_room(bora_span span)
{
    bora_room room = {(void *)span.bytes, span.length};
    return room;
}

BORA_END_DECLS
