/* The engine's converter for a descriptor. Most topics never need one, so the type's model is
 * loaded only when a peer's encoding first calls for it. */
#pragma once

#include <bora/type.h>

#include "api/types/model/model.h"
#include "engine/wire/encoding.h"

/* Zeroed is unused. All but `base` is control's, until a match hands `type` to a worker. */
struct bora_type_converter {
    struct bora_converter base;
    const bora_type *descriptor;
    struct bora_model *model;
    const struct bora_model_type *type;
    unsigned sensitive_to; /* the payload forms that would change some value's bytes */
    bool hashes;           /* its key is planned */
};

/* NULL if the descriptor does not say what the type's members are. */
struct bora_converter *bora_converter_open(struct bora_type_converter *converter,
                                           const bora_type *descriptor);
void bora_converter_close(struct bora_type_converter *converter);

/* Whether a peer with this encoding has payloads that a model's type would misread. */
bool bora_needs_conversion(const struct bora_model_type *type, unsigned encoding, bool xcdr2);
