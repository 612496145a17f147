/* The one way to read a payload by a model's type. It can validate a value, tell a visitor what the
 * value holds, or skip it. Generated code is a second way, because it is many times faster.
 *
 * It accepts what generated code would, except an inner value that takes no bytes though its layout
 * has some. So for one type its time is linear in the payload's size. False means that the bytes
 * are no value of the type. Any thread; it neither allocates nor waits. */
#pragma once

#include "api/types/cdr/member.h"
#include "api/types/payload/encoding.h"

#define BORA_WALK_MAX_KEYS 64 /* members of one struct, where their positions are wanted */

/* A level is a collection or an aggregate. This bounds the stack whatever a peer's type is. */
#define BORA_WALK_MAX_LEVELS (4 * BORA_CDR_MAX_DEPTH)

struct bora_walked_value {
    __int128 integer; /* also booleans, characters, enumerators, bitmasks and bitsets */
    double real;
    long double long_real;
    struct bora_text text; /* in the payload; a narrow one may hold any bytes */
};

/* Types are resolved. `member` is NULL for the sample, an element or a discriminator. Arrays of any
 * rank come as one run of elements, and a mutable struct's members in the order of the wire. */
struct bora_visitor {
    /* Bracket a struct, union, array or sequence. `count` is a collection's. */
    void (*begin)(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, uint64_t count);
    void (*end)(struct bora_visitor *visitor);
    void (*value)(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, const struct bora_walked_value *value);
    /* May be NULL. It is offered a collection's octets or uint8 all at once, and if it takes them
     * they are not visited one by one. */
    bool (*bytes)(struct bora_visitor *visitor, const uint8_t *bytes, size_t count);
    /* May be NULL. The same for elements that are plain and hold numbers of one width. To take
     * them, it reads them from `in` itself. */
    bool (*numbers)(struct bora_visitor *visitor, const struct bora_model_type *type,
                    bora_cdr_reader *in, uint64_t count);
};

/* Members that are absent are not visited, nor is anything inside a type that takes no bytes.
 * `visitor` may be NULL. False if the payload is no value of the type, which the visitor may have
 * been told part of. `key_only` says that it is a key's, in the standard form. */
bool bora_walk(const struct bora_model_type *type, const void *payload, size_t size, bool key_only,
               struct bora_visitor *visitor);

/* The same for a payload in the encoding `from`. */
bool bora_walk_encoded(const struct bora_model_type *type, const struct bora_conversion *conversion,
                       struct bora_visitor *visitor);

/* Starts a reader, unless the encapsulation header is not one that the type allows. */
bool bora_scan_begin(bora_cdr_reader *in, const struct bora_model_type *type, const void *payload,
                     size_t size);

/* Validates the next value. For a struct whose key is planned, `at` may be given, and gets the
 * position of each member of `key_order`, for bora_cdr_seek(). */
bool bora_scan(bora_cdr_reader *in, const struct bora_model_type *type,
               uint32_t at[BORA_WALK_MAX_KEYS]);

/* Validates and visits the next value, which is this member's. */
bool bora_walk_member(bora_cdr_reader *in, const struct bora_member *member,
                      struct bora_visitor *visitor);

/* These two jump by size headers and fixed sizes wherever they can. They are safe on any bytes, but
 * do not validate them. The member is one of a final or appendable struct. */
bool bora_skip_member(bora_cdr_reader *in, const struct bora_member *member);
bool bora_skip_elements(bora_cdr_reader *in, const struct bora_model_type *element, uint64_t count);

/* The rest are steps of the walk, for code that reads only part of a value. Types are resolved. */

/* Reads the discriminator of a union that has been entered, and gives its member or NULL. */
bool bora_read_selection(bora_cdr_reader *in, const struct bora_model_type *type,
                         const struct bora_member **selected);

/* Reads a sequence's length, and gives what any collection holds, with arrays flattened. */
static inline bool bora_read_count(bora_cdr_reader *in, const struct bora_model_type *collection,
                                   const struct bora_model_type **element, uint64_t *count)
{
    if (collection->kind != BORA_KIND_SEQUENCE) {
        *element = bora_flatten(collection, count);
        return true;
    }
    uint32_t length = 0;
    BORA_TRY(bora_cdr_get_length(in, bora_cdr_bound(collection), &length));
    *element = bora_resolve(collection->element);
    *count = length;
    return true;
}

/* Whether the writer's struct, final or appendable, goes on as far as the next member. */
static inline bool bora_was_written(const bora_cdr_reader *in, const bora_cdr_scope *scope,
                                    const struct bora_member *member)
{
    return bora_cdr_more(in, scope, bora_first_alignment(member, in->xcdr2));
}

/* A scalar of at most 8 bytes, which it does not validate. */
static inline bool bora_read_bits(bora_cdr_reader *in, size_t width, uint64_t *bits)
{
    BORA_TRY(bora_cdr_skip(in, width, width));
    /* Constant widths make these single loads. */
    const uint8_t *from = bora_cdr_skipped(in, width);
    *bits = width == 4   ? bora_cdr_load(from, 4, in->swap)
            : width == 8 ? bora_cdr_load(from, 8, in->swap)
            : width == 2 ? bora_cdr_load(from, 2, in->swap)
                         : *from;
    return true;
}

/* The value of a float or double, from its bits. */
static inline double bora_as_real(const struct bora_model_type *type, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } number = {bits};
    return type->kind == BORA_KIND_FLOAT32 ? number.single : number.real;
}

/* Validates a string of either kind. */
static inline bool bora_read_text(bora_cdr_reader *in, const struct bora_model_type *type,
                                  struct bora_text *text)
{
    if (type->kind == BORA_KIND_WSTRING)
        return bora_utf16_get_checked(in, bora_cdr_bound(type), type->width, text, &(size_t){0});
    size_t size = bora_cdr_skip_string(in, bora_cdr_bound(type));
    *text = (struct bora_text){bora_cdr_skipped(in, size), (uint32_t)size - 1, .width = 1};
    return size != 0;
}
