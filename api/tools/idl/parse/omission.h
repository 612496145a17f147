/* Definitions that are valid IDL but cannot be supported. Each is left out, with all that uses it,
 * and the rest of its file is kept. */
#pragma once

#include "api/tools/idl/parse/symbols.h"

/* Notes why the definition being read must be left out. Only the first cause is kept. */
void bora_unsupported(struct bora_model *model, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Brackets the reading of a definition. The second gives the cause that was noted, or NULL. */
const char *bora_begin_definition(struct bora_model *model);
const char *bora_end_definition(struct bora_model *model, const char *outer);

/* Declares a name that stands for something which is left out. It may be declared again. */
struct bora_model_type *bora_declare_omitted(struct bora_model *model, const char *name,
                                             const char *cause, struct bora_location where);

/* Once a file is read, moves what is left out from the declarations to the omissions, and warns. */
void bora_collect_omissions(struct bora_model *model);
