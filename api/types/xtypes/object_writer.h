/* Serialises one TypeObject (XTypes 7.3.4.5). */
#pragma once

#include "api/types/model/model.h"
#include "api/types/xtypes/identifier.h"

struct bora_described {
    const struct bora_model_type *type;
    bora_type_id ids[BORA_FORMS];  /* zero if its identifier spells it out, and it has no object */
    struct bora_described **parts; /* as bora_described_part() numbers them */
};

/* The types that an object refers to: first the base, element or discriminator, and then each
 * member's. NULL where there is none, as for a member that the base describes. The first must be
 * in `parts` before the others are asked for. A map's are its value and its key. */
const struct bora_model_type *bora_described_part(const struct bora_described *described,
                                                  size_t index);

static inline size_t bora_described_part_count(const struct bora_model_type *type)
{
    return 1 + type->member_count + bora_is_map(type);
}

void bora_type_object_put(bora_cdr_writer *out, const struct bora_described *described,
                          unsigned form);
