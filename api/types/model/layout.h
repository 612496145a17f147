/* Where the parts of a type lie, in memory and on the wire. */
#pragma once

#include "api/types/model/model.h"

/* Works out a type's layout, and its members' offsets, from those of its parts. */
void bora_lay_out(struct bora_model_type *type);

/* Whether a plain member that follows a run of plain ones can share their copy: it does if it
 * follows them without padding both in memory and, wherever the run starts, on the wire. */
bool bora_continues_run(const struct bora_member *first, const struct bora_member *next,
                        size_t run_size);

bool bora_is_plain_member(const struct bora_member *member);

/* The size of a member in its C type. */
size_t bora_member_size(const struct bora_member *member);
