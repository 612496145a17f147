/* Reading the parts of a payload by a model's types, which are resolved. The validating walk and
 * the filters' search both stand on these. Any thread; false means as for <bora/cdr/reader.h>. */
#pragma once

#include <bora/cdr/reader.h>

#include "api/idl/model/model.h"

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
    return bora_cdr_more(in, scope, bora_first_alignment(member));
}

/* A primitive, enum or bitmask, which it does not validate. */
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
