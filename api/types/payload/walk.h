/* Validates a payload by a model's type, and tells a visitor what it holds. It accepts what
 * generated code would, except an inner value that takes no bytes though its layout has some. So
 * for one type its time is linear in the payload's size. Any thread; it neither allocates nor
 * waits. */
#pragma once

#include "api/types/model/wire.h"
#include "engine/wire/encoding.h"

#define BORA_WALK_MAX_KEYS 64 /* members of one struct, where their positions are wanted */

/* A level is a collection or an aggregate. This bounds the stack whatever a peer's type is. */
#define BORA_WALK_MAX_LEVELS (4 * BORA_CDR_MAX_DEPTH)

struct bora_walked_value {
    __int128 integer; /* also booleans, characters, enumerators, bitmasks and bitsets */
    double real;
    long double long_real;
    /* A string, in the payload and without its terminator: `length` units of `width` bytes. It
     * may hold any bytes. */
    const uint8_t *text;
    size_t length;
    size_t width;
    bool swap;
};

/* Types are resolved. `member` is NULL for the sample, an element or a discriminator. Arrays of any
 * rank come as one run of elements, and a mutable struct's members in the order of the wire. */
struct bora_visitor {
    /* Bracket a struct, union, array or sequence. `count` is a collection's. */
    void (*begin)(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, uint64_t count);
    void (*end)(struct bora_visitor *visitor, const struct bora_model_type *type);
    void (*value)(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, const struct bora_walked_value *value);
    /* May be NULL. It is offered a collection's octets or uint8 all at once, and if it takes them
     * they are not visited one by one. */
    bool (*bytes)(struct bora_visitor *visitor, const uint8_t *bytes, size_t count);
    /* May be NULL. The same for elements that are plain and have one grain. To take them, it reads
     * them from `in` itself. */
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

/* These say how an encoding lays out a resolved type. */

static inline unsigned bora_wide_form_in(unsigned encoding, const struct bora_model_type *wide)
{
    if (encoding & BORA_WIDE_FORMS)
        return encoding & BORA_WIDE_FORMS;
    return wide->width == 4 ? BORA_WIDE_ROS : BORA_WIDE_STANDARD;
}

static inline size_t bora_width_in(unsigned encoding, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING)
        return bora_wide_form_in(encoding, type) & (BORA_WIDE_FAST_CDR_1 | BORA_WIDE_ROS) ? 4 : 2;
    return type->kind == BORA_KIND_ENUM && encoding & BORA_ENCODING_CLASSIC ? 4 : type->width;
}

static inline bool bora_has_size_header_in(unsigned encoding, const struct bora_model_type *type)
{
    return bora_has_size_header(type) &&
           !(encoding & BORA_ENCODING_BARE_ENUMS && bora_is_collection(type) &&
             bora_element_of(type)->literals);
}

/* The rest is for an interpreter. */

/* Starts a reader, unless the encapsulation header is not one that the type allows. */
bool bora_scan_begin(bora_cdr_reader *in, const struct bora_model_type *type, const void *payload,
                     size_t size);

/* Passes over one value. For a struct whose key is planned, `at` may be given, and gets the
 * position of each member of `key_order`, as a generated scan notes it. */
bool bora_scan(bora_cdr_reader *in, const struct bora_model_type *type,
               uint32_t at[BORA_WALK_MAX_KEYS]);
