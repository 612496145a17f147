/* The parts of the C back end: its names, how it keeps values, and what its files hold. */
#pragma once

#include "api/tools/idl/backend/generator.h"

/* names.c and scope.c */

const char *bora_c_name(struct bora_generator *g, const char *scoped_name);
const char *bora_c_type_name(struct bora_generator *g, const struct bora_model_type *type);
const char *bora_c_primitive_name(enum bora_kind kind);
const char *bora_c_member_name(struct bora_generator *g, const struct bora_member *member);
const char *bora_c_sequence_name(struct bora_generator *g, const struct bora_model_type *sequence);
/* The macro that keeps two headers from both declaring it. */
const char *bora_c_sequence_guard(struct bora_generator *g, const struct bora_model_type *sequence);

/* The name of what is generated for a type, which is usually its own, '_' and the suffix. */
const char *bora_c_derive(struct bora_generator *g, const struct bora_model_type *type,
                          const char *suffix);
const char *bora_c_function_name(struct bora_generator *g, const struct bora_model_type *type,
                                 const char *verb);

/* Such as "float gyro[3]". With `pointer`, the name points to a value of the type. */
const char *bora_c_declare(struct bora_generator *g, const struct bora_model_type *type,
                           const char *name, bool pointer);
/* Declares a constant or a flag. `literal` is its value in C. */
void bora_c_write_constant(struct bora_generator *g, const char *scoped_name,
                           const struct bora_model_type *type, struct bora_value value,
                           const char *literal);

/* A member from the start of its C type, such as "parent.id" or "_u.text". */
bora_gen_member_text bora_c_path;

/* storage.c */

extern const struct bora_language bora_c_language;

/* The files: declarations.c, calls.c and accessors.c write the header, and exports.c the functions
 * that it declares. */

void bora_c_write_declaration(struct bora_generator *g, const struct bora_declaration *declaration);
/* Gives names to all that bora_c_write_calls() and bora_c_write_view_types() declare. */
void bora_c_name_calls(struct bora_generator *g, const struct bora_model_type *type);
void bora_c_write_calls(struct bora_generator *g, const struct bora_model_type *type);
void bora_c_write_view_types(struct bora_generator *g, const struct bora_model_type *type);
void bora_c_write_accessors(struct bora_generator *g, const struct bora_model_type *type);
void bora_c_write_exports(struct bora_generator *g, const struct bora_model_type *type);

/* header.c */

/* Fails if the header of a file would hide one that generated code needs. */
void bora_c_check_stems(struct bora_generator *g);
void bora_c_open_header(struct bora_generator *g);
void bora_c_close_header(struct bora_generator *g);
