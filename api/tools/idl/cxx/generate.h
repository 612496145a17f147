/* The C++ back end: from what the front end loaded, to the text of a header and a source. The
 * classes are those of the OMG's IDL to C++ mapping, as Cyclone DDS's idlcxx gives them. One
 * thread.
 */
#pragma once

#include "api/tools/idl/backend/generator.h"

/* Generates the code for what one file declares. Fails as bora_idl_load() does. */
int bora_cxx_generate(struct bora_model *model, const struct bora_model_file *file,
                      struct bora_gen_output *output);
