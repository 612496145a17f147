/* XCDR1's parameters (DDS-XTypes 1.3, 7.4.1.2): each member of a mutable type, and each optional
 * member of any other, follows a header with its id and size. A sentinel ends a mutable type.
 *
 * Alignment counts from the end of the latest header, even after its value has ended. */
#pragma once

#include <bora/cdr/reader.h>
#include <bora/cdr/writer.h>

BORA_BEGIN_DECLS

#define BORA_CDR_PID_MASK 0x3fffu
#define BORA_CDR_PID_EXTENDED 0x3f01u /* ids from here up are not members' */
#define BORA_CDR_PID_LIST_END 0x3f02u
#define BORA_CDR_SHORT_HEADER_SIZE 4
#define BORA_CDR_EXTENDED_HEADER_SIZE 12

typedef struct bora_cdr_parameter {
    uint32_t start; /* of the value; 0 if the header is malformed or is the sentinel */
    uint32_t size;
    uint32_t id; /* above BORA_CDR_MEMBER_ID if it is no member's */
    bool must_understand;
} bora_cdr_parameter;

/* These two take no reader or writer, so that the caller's can stay in registers. */
BORA_API bora_cdr_parameter bora_cdr_parse_parameter(const uint8_t *body, size_t at, size_t end,
                                                     bool swap) __attribute__((pure));

/* Fills in the `reserved` bytes before a value. One that has outgrown a short header is moved to
 * make room for an extended one. Returns how far. `body` is NULL when measuring. */
BORA_API size_t bora_cdr_write_parameter(uint8_t *body, size_t start, size_t size, size_t reserved,
                                         uint32_t id);

BORA_CDR_INLINE bool bora_cdr_open_parameter(bora_cdr_reader *in, bora_cdr_member *member)
{
    bora_cdr_parameter parameter = bora_cdr_parse_parameter(in->body, in->at, in->end, in->swap);
    BORA_TRY(parameter.start);
    member->outer_end = in->end;
    member->id = parameter.id;
    member->must_understand = parameter.must_understand;
    member->may_be_padded = true;
    in->at = parameter.start;
    in->end = in->at + parameter.size;
    in->origin = in->at % 8;
    return true;
}

/* The remaining reading functions work for both XCDR1 and XCDR2. */

/* Whether a mutable type has another member. If not, this passes XCDR1's sentinel. */
BORA_CDR_INLINE bool bora_cdr_more_members(bora_cdr_reader *in)
{
    size_t at = bora_cdr_align(in->at, 4, false);
    if (in->xcdr2)
        return at < in->end;
    if (at + BORA_CDR_SHORT_HEADER_SIZE > in->end ||
        (bora_cdr_load(in->body + at, 2, in->swap) & BORA_CDR_PID_MASK) != BORA_CDR_PID_LIST_END)
        return true;
    in->at = at + BORA_CDR_SHORT_HEADER_SIZE;
    return false;
}

BORA_CDR_INLINE bool bora_cdr_next_member(bora_cdr_reader *in, bora_cdr_member *member)
{
    return in->xcdr2 ? bora_cdr_open_member(in, member) : bora_cdr_open_parameter(in, member);
}

/* Passes over what is left of a mutable type. */
BORA_CDR_INLINE bool bora_cdr_ignore_members(bora_cdr_reader *in)
{
    while (bora_cdr_more_members(in)) {
        bora_cdr_member member;
        BORA_TRY(bora_cdr_next_member(in, &member) && bora_cdr_ignore_member(in, &member));
        in->end = member.outer_end;
    }
    return true;
}

/* These two bracket an optional member of a final or appendable struct, present or not. */
BORA_CDR_INLINE bool bora_cdr_open_optional(bora_cdr_reader *in, bora_cdr_member *member,
                                            bool *present)
{
    if (in->xcdr2)
        return bora_cdr_get_bools(in, present, 1);
    BORA_TRY(bora_cdr_open_parameter(in, member));
    *present = in->at < in->end;
    return true;
}

BORA_CDR_INLINE bool bora_cdr_close_optional(bora_cdr_reader *in, const bora_cdr_member *member)
{
    return in->xcdr2 || bora_cdr_close_member(in, member);
}

/* A parameter that is being written. */
typedef struct bora_cdr_open_header {
    size_t start; /* of the value */
    size_t reserved;
    uint32_t id;
} bora_cdr_open_header;

/* `id` may have BORA_CDR_MUST_UNDERSTAND. The value takes at least `least` bytes: knowing that a
 * large one is coming saves moving it. */
BORA_CDR_INLINE bora_cdr_open_header bora_cdr_put_parameter(bora_cdr_writer *out, uint32_t id,
                                                            size_t least)
{
    bool extended = (id & BORA_CDR_MEMBER_ID) >= BORA_CDR_PID_EXTENDED || least > UINT16_MAX;
    size_t reserved = extended ? BORA_CDR_EXTENDED_HEADER_SIZE : BORA_CDR_SHORT_HEADER_SIZE;
    bora_cdr_reserve(out, 4, reserved);
    out->origin = out->at % 8;
    bora_cdr_open_header header = {out->at, reserved, id};
    return header;
}

BORA_CDR_INLINE void bora_cdr_end_parameter(bora_cdr_writer *out, bora_cdr_open_header header)
{
    out->at += bora_cdr_write_parameter(out->measuring ? NULL : out->body, header.start,
                                        out->at - header.start, header.reserved, header.id);
}

/* A size of 0 says that an optional member is absent, so an empty struct gets a byte of padding. */
BORA_CDR_INLINE void bora_cdr_end_optional(bora_cdr_writer *out, bora_cdr_open_header header,
                                           bool present)
{
    if (present && out->at == header.start)
        bora_cdr_put_uint(out, 1, 0);
    bora_cdr_end_parameter(out, header);
}

BORA_CDR_INLINE void bora_cdr_put_sentinel(bora_cdr_writer *out)
{
    bora_cdr_put_uint(out, 4, BORA_CDR_PID_LIST_END);
}

BORA_END_DECLS
