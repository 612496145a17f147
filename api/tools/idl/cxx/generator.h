/* The parts of the C++ back end: its names, how it keeps values, and what its files hold. */
#pragma once

#include "api/tools/idl/backend/generator.h"

/* names.c */

struct bora_cxx_name {
    const char *scope; /* its namespace, such as "demo::msg", or "" */
    const char *last;
    const char *whole; /* such as "::demo::msg::Header" */
};

const struct bora_cxx_name *bora_cxx_name(struct bora_generator *g, const char *scoped_name);
/* The name of an accessor, bit-field or enumerator of `owner`. */
const char *bora_cxx_part_name(struct bora_generator *g, const struct bora_model_type *owner,
                               const char *name);
const char *bora_cxx_type(struct bora_generator *g, const struct bora_model_type *type);
/* The same, with whatever makes the member optional or external. */
bora_gen_member_text bora_cxx_member_type;
/* Whether a member is a dds::core::external. An optional one is if its struct is part of it. */
bool bora_cxx_is_external(const struct bora_model_type *owner, const struct bora_member *member);

/* storage.c */

extern const struct bora_language bora_cxx_language;

/* The private data member of a struct's class. */
const char *bora_cxx_field(struct bora_generator *g, const struct bora_member *member);
/* A union keeps a std::variant, whose first alternative stands for no member. */
size_t bora_cxx_alternative(const struct bora_model_type *owner, const struct bora_member *member);
/* What a member starts as, or NULL if its own constructor sees to that. */
const char *bora_cxx_initialiser(struct bora_generator *g, const struct bora_member *member);

/* These write in the namespace of what they are given. The first two are in declarations.c and
 * classes.c, and are for the header. The last, in operators.c, is for the source. */

void bora_cxx_write_declaration(struct bora_generator *g,
                                const struct bora_declaration *declaration);
bora_gen_type_writer bora_cxx_write_class;
bora_gen_type_writer bora_cxx_write_operators;
