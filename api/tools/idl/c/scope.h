/* The one C scope that all generated names share, with each other and with a program's other
 * headers. A name that is taken gains underscores until it is free.
 *
 * A file's names depend only on that file and what it includes, so that they are the same wherever
 * it is included. What its author declared comes before what is generated for it. */
#pragma once

#include "api/tools/idl/c/generator.h"
#include "api/tools/idl/c/reserved.h"

/* Of C or of C++. */
bool bora_c_is_keyword(const char *name);
enum bora_c_use bora_c_use_in(const struct bora_c_reserved_names *table, const char *name);

/* Names all that the headers of a file and its includes have. Call it before any name is used. */
void bora_c_assign_names(struct bora_generator *g);

/* The name of what `key` stands for: `wanted`, or what it had to become. Keys that are not scoped
 * IDL names have a space in them. */
const char *bora_c_assign(struct bora_generator *g, const char *key, const char *wanted);

bool bora_c_is_taken(struct bora_generator *g, const char *name);
/* Whether any struct or union has a member with this C name. */
bool bora_c_is_member(struct bora_generator *g, const char *name);
/* Whether a constant or flag can be a macro, which would replace every other use of its name. */
bool bora_c_is_macro(struct bora_generator *g, const char *scoped_name);
