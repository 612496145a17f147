/* Reading and writing the parts of a payload by a model's types, which are resolved. The validating
 * walk and the filters' search both stand on these. Any thread; false means as for
 * <bora/cdr/reader.h>. */
#pragma once

#include <bora/cdr/long_double.h>
#include <bora/cdr/parameter.h>

#include "api/types/model/model.h"

/* Of a string or sequence. */
static inline uint32_t bora_cdr_bound(const struct bora_model_type *type)
{
    return type->bound ? type->bound : BORA_CDR_UNBOUNDED;
}

static inline bora_cdr_extensibility bora_encapsulation_of(const struct bora_model_type *type)
{
    return (bora_cdr_extensibility[]){BORA_CDR_FINAL, BORA_CDR_APPENDABLE,
                                      BORA_CDR_MUTABLE}[type->extensibility];
}

/* Whether the writer's struct, final or appendable, goes on as far as the next member. */
static inline bool bora_was_written(const bora_cdr_reader *in, const bora_cdr_scope *scope,
                                    const struct bora_member *member)
{
    return bora_cdr_more(in, scope, bora_first_alignment(member, in->xcdr2));
}

/* A mutable struct's member, or NULL. They usually come in order, so `next` starts at 0 and keeps
 * the place. */
static inline const struct bora_member *bora_member_with_id(const struct bora_model_type *type,
                                                            uint32_t id, size_t *next)
{
    for (size_t left = type->member_count; left; left--, *next = (*next + 1) % type->member_count) {
        if (type->members[*next].id == id)
            return &type->members[*next];
    }
    return NULL;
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

/* Validates a string of either kind and leaves the reader after it. Its characters, and a narrow
 * one's terminator, are the last `size` bytes. */
static inline bool bora_read_text(bora_cdr_reader *in, const struct bora_model_type *type,
                                  size_t *size)
{
    size_t start = bora_cdr_align(in->at, 4, in->xcdr2) + 4;
    BORA_TRY(type->kind == BORA_KIND_WSTRING
                 ? bora_cdr_skip_wstring(in, bora_cdr_bound(type), type->width)
                 : bora_cdr_skip_string(in, bora_cdr_bound(type)) != 0);
    *size = in->at - start;
    return true;
}

/* Writes what goes before a member of a struct or union, if anything does. An absent member of a
 * mutable struct is simply left out. */
static inline bora_cdr_open_header bora_begin_member(bora_cdr_writer *out,
                                                     const struct bora_model_type *owner,
                                                     const struct bora_member *member, bool present)
{
    bool is_mutable = owner->extensibility == BORA_MUTABLE;
    uint32_t id = member->id | (bora_must_understand(member) ? BORA_CDR_MUST_UNDERSTAND : 0);
    if (!out->xcdr2 && (is_mutable || member->optional))
        return bora_cdr_put_parameter(out, id, 0);
    if (is_mutable) {
        bora_cdr_put_uint(out, 4, BORA_CDR_LENGTH_CODE(4) | id);
        return (bora_cdr_open_header){.start = bora_cdr_put_open(out)};
    }
    if (member->optional)
        bora_cdr_put_uint(out, 1, present);
    return (bora_cdr_open_header){0};
}

static inline void bora_end_member(bora_cdr_writer *out, const struct bora_model_type *owner,
                                   bora_cdr_open_header header, bool present)
{
    if (header.reserved)
        bora_cdr_end_optional(out, header, present && owner->extensibility != BORA_MUTABLE);
    else if (header.start)
        bora_cdr_put_close(out, header.start);
}

/* These two bracket any value. */
static inline size_t bora_begin_value(bora_cdr_writer *out, const struct bora_model_type *type)
{
    return bora_has_size_header(type) ? bora_cdr_put_open(out) : 0;
}

static inline void bora_end_value(bora_cdr_writer *out, const struct bora_model_type *type,
                                  size_t start)
{
    if (bora_has_size_header(type))
        bora_cdr_put_close(out, start);
    if (!out->xcdr2 && bora_is_aggregate(type) && type->extensibility == BORA_MUTABLE)
        bora_cdr_put_sentinel(out);
}
