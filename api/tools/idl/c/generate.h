/* The C back end. */
#pragma once

#include "api/types/model/model.h"

/* Both belong to the model. */
struct bora_c_output {
    const char *header;
    const char *source;
};

/* Generates the code for what one file declares. Fails as bora_idl_load() does. */
int bora_c_generate(struct bora_model *model, const struct bora_model_file *file,
                    struct bora_c_output *output);
