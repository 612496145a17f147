/* The state of the C back end while it generates one file, and its names and text. Everything runs
 * under bora_model_try(), and strings belong to the model. A `value` is a C expression for an
 * object, such as "sample->points[i]". */
#pragma once

#include "api/tools/idl/backend/code.h"
#include "api/tools/idl/parse/symbols.h"

/* The static functions that a type can have. Each is written only if something calls it. */
enum bora_c_job {
    BORA_C_PUT,   /* measures or encodes */
    BORA_C_SCAN,  /* validates a payload, and finds its members */
    BORA_C_GET,   /* decodes */
    BORA_C_SWAP,  /* changes a plain struct's byte order */
    BORA_C_RESET, /* gives a sample its default value */
    BORA_C_FREE,
    BORA_C_KEY,      /* adds to a key hash from a sample */
    BORA_C_HASH,     /* and from a payload */
    BORA_C_VALID,    /* says whether a number is an enumerator */
    BORA_C_PUT_KEY,  /* writes a key payload from a sample */
    BORA_C_COPY_KEY, /* and from another payload */
    BORA_C_GET_KEY,
};

struct bora_c_function {
    enum bora_c_job job;
    const struct bora_model_type *type;
    const char *name;
    struct bora_c_function *next;
};

struct bora_c {
    struct bora_model *model;
    const struct bora_model_file *file;
    struct bora_code *code; /* being written */
    unsigned locals;        /* numbered so far in this function */
    bool parameters;        /* the code being written is for XCDR1's member headers */
    struct bora_c_scope *scope;
    struct bora_table called;    /* the static functions */
    struct bora_table sequences; /* typedefs that the header has */
    struct bora_table described; /* the address of each topic type's description */
    struct bora_table informed;  /* the address of each topic type's information */
    struct bora_c_function *functions, **next_function;
};

#define bora_c_format(c, ...) bora_model_format((c)->model, __VA_ARGS__)
#define bora_c_line(c, ...) bora_code_line((c)->code, __VA_ARGS__)
#define bora_c_blank(c) bora_c_line(c, "%s", "")
/* A call that makes the function return false if it fails. */
#define bora_c_try(c, format, ...) bora_c_line(c, "BORA_TRY(" format ");", ##__VA_ARGS__)

/* text.c */

/* Writes lines in which $ stands for a type's C name, and $_suffix for the name derived from it. */
void bora_c_template(struct bora_c *c, const struct bora_model_type *type, const char *lines);

/* A name for a local variable that no other in the function has. */
const char *bora_c_local(struct bora_c *c, const char *stem);

/* Opens a loop over a sequence's first `length` elements, or one for each dimension of an array.
 * Returns the element, and what bora_c_close() needs. */
const char *bora_c_loop(struct bora_c *c, const struct bora_model_type *collection,
                        const char *value, const char *length, unsigned *braces);
void bora_c_close(struct bora_c *c, unsigned braces);

/* Writes a switch on a union's discriminator, calling `branch` for each member. */
void bora_c_switch(struct bora_c *c, const struct bora_model_type *type, const char *discriminator,
                   void (*branch)(struct bora_c *, const struct bora_model_type *,
                                  const struct bora_member *));

/* Bracket the body of a function that may recurse. `cursor` is its reader or writer. */
void bora_c_descend(struct bora_c *c, const struct bora_model_type *type, const char *cursor);
void bora_c_ascend(struct bora_c *c, const struct bora_model_type *type, const char *cursor);

/* names.c and scope.c */

const char *bora_c_name(struct bora_c *c, const char *scoped_name);
const char *bora_c_type_name(struct bora_c *c, const struct bora_model_type *type);
const char *bora_c_member_name(struct bora_c *c, const struct bora_member *member);
const char *bora_c_sequence_name(struct bora_c *c, const struct bora_model_type *sequence);
/* The macro that keeps two headers from both declaring it. */
const char *bora_c_sequence_guard(struct bora_c *c, const struct bora_model_type *sequence);

/* The name of what is generated for a type, which is usually its own, '_' and the suffix. */
const char *bora_c_derive(struct bora_c *c, const struct bora_model_type *type, const char *suffix);
/* The name of one of a type's static functions, which will then be written. */
const char *bora_c_call(struct bora_c *c, enum bora_c_job job, const struct bora_model_type *type);

/* Such as "float gyro[3]". With `pointer`, the name points to a value of the type. */
const char *bora_c_declare(struct bora_c *c, const struct bora_model_type *type, const char *name,
                           bool pointer);
const char *bora_c_literal(struct bora_c *c, const struct bora_model_type *type,
                           struct bora_value value);
/* Declares a constant or a flag. `literal` is its value in C. */
void bora_c_write_constant(struct bora_c *c, const char *scoped_name,
                           const struct bora_model_type *type, struct bora_value value,
                           const char *literal);
const char *bora_c_bound(struct bora_c *c, const struct bora_model_type *type);

/* A member from the start of its C type, such as "parent.id" or "_u.text". */
const char *bora_c_path(struct bora_c *c, const struct bora_model_type *owner,
                        const struct bora_member *member);
/* The member of `sample`, and its value, which differ if it is a pointer. */
const char *bora_c_field(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member);
const char *bora_c_value(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member);
const char *bora_c_address(struct bora_c *c, const char *value);

/* The files: declarations.c, calls.c and accessors.c write the header, and exports.c the functions
 * that it declares. */

void bora_c_write_declaration(struct bora_c *c, const struct bora_declaration *declaration);
/* Gives names to all that bora_c_write_calls() and bora_c_write_view_types() declare. */
void bora_c_name_calls(struct bora_c *c, const struct bora_model_type *type);
void bora_c_write_calls(struct bora_c *c, const struct bora_model_type *type);
void bora_c_write_view_types(struct bora_c *c, const struct bora_model_type *type);
void bora_c_write_accessors(struct bora_c *c, const struct bora_model_type *type);
void bora_c_write_exports(struct bora_c *c, const struct bora_model_type *type);

/* header.c */

/* Fails unless each file of the model can have a header of its own. */
void bora_c_check_stems(struct bora_c *c);
void bora_c_open_header(struct bora_c *c);
void bora_c_close_header(struct bora_c *c);
