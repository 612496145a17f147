/* C that is the same for every type but for its name. */
#pragma once

#include "api/tools/idl/c/generator.h"

/* Writes lines in which $ stands for a type's C name, and $_suffix for the name derived from it. */
void bora_c_template(struct bora_c *c, const struct bora_model_type *type, const char *lines);
