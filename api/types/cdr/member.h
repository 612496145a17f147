/* Members of mutable types, for code that bora-idl does not generate. Any thread. */
#pragma once

#include <bora/cdr/parameter.h>

/* Leaves a member, however much of it has been read. */
static inline void bora_cdr_leave_member(bora_cdr_reader *in, const bora_cdr_member *member)
{
    in->at = in->end;
    in->end = member->outer_end;
}

/* Enters the next member that has this id. False if there is none, or a header is malformed. */
static inline bool bora_cdr_find_member(bora_cdr_reader *in, uint32_t id)
{
    for (bora_cdr_member member; bora_cdr_more_members(in); bora_cdr_leave_member(in, &member)) {
        BORA_TRY(bora_cdr_next_member(in, &member));
        if (member.id == id)
            return true;
    }
    return false;
}

/* Writes an EMHEADER, and leaves room for the size that bora_cdr_put_close() fills in. */
static inline size_t bora_cdr_put_member(bora_cdr_writer *out, uint32_t id)
{
    bora_cdr_put_uint(out, 4, BORA_CDR_LENGTH_CODE(4) | id);
    return bora_cdr_put_open(out);
}
