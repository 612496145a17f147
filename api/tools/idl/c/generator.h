/* What the parts of the C back end share. Strings belong to the model. A `value` is a C expression
 * for an object, such as "sample->points[i]". */
#pragma once

#include "api/types/model/build.h"

struct bora_c_text {
    char *bytes;
    size_t length;
    size_t capacity;
};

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
    struct bora_c_text *text; /* being written */
    unsigned indent;
    unsigned locals; /* numbered so far in this function */
    bool parameters; /* the code being written is for XCDR1's member headers */
    struct bora_c_scope *scope;
    struct bora_table called;    /* the static functions */
    struct bora_table sequences; /* typedefs that the header has */
    struct bora_table described; /* types in the source's description */
    struct bora_table informed;  /* the address of each topic type's information */
    struct bora_c_function *functions, **next_function;
};

#define bora_c_format(c, ...) bora_model_format((c)->model, __VA_ARGS__)

static inline bool bora_c_declares_topic_type(const struct bora_c *c,
                                              const struct bora_declaration *d)
{
    return d->where.file == c->file && d->kind == BORA_DECLARES_TYPE &&
           bora_is_aggregate(d->type) && !d->type->nested;
}

/* text.c */

/* Writes lines, indented as their braces and case labels say. */
void bora_c_line(struct bora_c *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bora_c_blank(struct bora_c *c);
/* A call that makes the function return false if it fails. */
#define bora_c_try(c, format, ...) bora_c_line(c, "BORA_TRY(" format ");", ##__VA_ARGS__)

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

/* run.c */

/* Members of a struct that are handled in one step: one alone, or plain ones that lie together. */
struct bora_c_run {
    const struct bora_member *first;
    size_t count;
    bool plain;
    size_t size;
    size_t alignment;
    size_t grain;
    const char *address; /* in `sample` */
    const char *remark;  /* a comment that names the last member, or "" */
};

struct bora_c_run bora_c_run_at(struct bora_c *c, const struct bora_model_type *type, size_t index,
                                enum bora_c_job job);

/* What an array or sequence holds, once arrays of arrays are flattened. */
struct bora_c_contents {
    const struct bora_model_type *element;
    const char *buffer;
    const char *count;
    const char *size; /* of all elements, if they are plain */
};

/* `length` is an expression for a sequence's. */
struct bora_c_contents bora_c_contents(struct bora_c *c, const struct bora_model_type *collection,
                                       const char *value, const char *length);

bool bora_c_has_optional(const struct bora_model_type *type);

/* How many positions a scan notes, and which is a member's. A discriminator's is the first. */
size_t bora_c_position_count(const struct bora_model_type *type);
size_t bora_c_position(const struct bora_model_type *type, const struct bora_member *member);

/* The body of each job: put.c, read.c, read_value.c, storage.c, key.c and key_payload.c. */

void bora_c_put(struct bora_c *c, const struct bora_model_type *type);
void bora_c_scan(struct bora_c *c, const struct bora_model_type *type);
void bora_c_get(struct bora_c *c, const struct bora_model_type *type);
void bora_c_swap(struct bora_c *c, const struct bora_model_type *type);
void bora_c_valid(struct bora_c *c, const struct bora_model_type *type);
void bora_c_reset(struct bora_c *c, const struct bora_model_type *type);
void bora_c_free(struct bora_c *c, const struct bora_model_type *type);
void bora_c_key(struct bora_c *c, const struct bora_model_type *type);
void bora_c_hash(struct bora_c *c, const struct bora_model_type *type);
void bora_c_put_key(struct bora_c *c, const struct bora_model_type *type);
void bora_c_copy_key(struct bora_c *c, const struct bora_model_type *type);
void bora_c_get_key(struct bora_c *c, const struct bora_model_type *type);

void bora_c_put_value(struct bora_c *c, const struct bora_model_type *type, const char *value);
/* These two write what XCDR2 puts before and after a value. */
const char *bora_c_put_open(struct bora_c *c, bool delimited);
void bora_c_put_close(struct bora_c *c, const char *start);

typedef void bora_c_member_writer(struct bora_c *c, const struct bora_model_type *owner,
                                  const struct bora_member *member);

/* Writes a member that is present, by `write`, with the header that a mutable type gives it. */
void bora_c_put_framed(struct bora_c *c, const struct bora_model_type *owner,
                       const struct bora_member *member, bora_c_member_writer *write);
/* Writes a struct's or union's own framing around `members`. If they have headers, it is called
 * once for each XCDR version. */
void bora_c_put_aggregate(struct bora_c *c, const struct bora_model_type *type,
                          void (*members)(struct bora_c *, const struct bora_model_type *));

/* Scans a struct, so that bora_c_seek() can then go to each of its keys. */
void bora_c_find_keys(struct bora_c *c, const struct bora_model_type *type);
void bora_c_seek(struct bora_c *c, const struct bora_model_type *owner,
                 const struct bora_member *member);

/* Decodes into `value`, or only validates if that is NULL. */
void bora_c_read_value(struct bora_c *c, const struct bora_model_type *type, const char *value);
/* Changes the byte order of each member of a run. */
void bora_c_swap_run(struct bora_c *c, const struct bora_model_type *type,
                     const struct bora_c_run *run);
void bora_c_reset_member(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member);
/* Allocates the value of a member that is a pointer. */
void bora_c_allocate_member(struct bora_c *c, const struct bora_model_type *owner,
                            const struct bora_member *member);
void bora_c_zero_padding(struct bora_c *c, const struct bora_model_type *type);
/* Empties the union `sample`. */
void bora_c_clear_union(struct bora_c *c, const struct bora_model_type *type);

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

/* type_objects.c */

void bora_c_write_type_objects(struct bora_c *c);
/* The address of a topic type's information, once that is written. */
const char *bora_c_information(struct bora_c *c, const struct bora_model_type *type);

/* description.c */

void bora_c_write_descriptions(struct bora_c *c);
/* The address of a topic type's row, once they are written. */
const char *bora_c_description(struct bora_c *c, const struct bora_model_type *type);
