/* Prints a model's types as IDL. Any thread. */
#pragma once

#include <stdio.h>

#include "api/types/model/model.h"

/* A whole file: the type and all that it contains, under their wire names, with every annotation
 * that affects matching. It leaves out @default, which peers are not told. What Bora does not
 * support is a comment. -ENOMEM; errors of the stream are left on it. */
int bora_print_idl(FILE *out, const struct bora_model_type *type);

/* A type as a declaration would name it, such as "sequence<long, 4>", or "long[2]". */
void bora_print_type(FILE *out, const struct bora_model_type *type);

/* A member's declaration without its id, labels or semicolon, such as "@key long serial". */
void bora_print_member(FILE *out, const struct bora_member *member);

/* A union's label, such as "RED" or "-1". */
void bora_print_label(FILE *out, const struct bora_model_type *discriminator, __int128 label);

/* "final", "appendable" or "mutable". */
const char *bora_extensibility_name(enum bora_extensibility extensibility);
