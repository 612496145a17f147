/* The part of the C back end that writes each type's static functions (enum bora_c_job). The code
 * that it writes calls only <bora/cdr.h>. */
#pragma once

#include "api/tools/idl/c/generator.h"

/* run.c */

/* Members of a struct that are handled in one step: one alone, or plain ones that lie together. */
struct bora_c_run {
    const struct bora_member *first;
    size_t count;
    bool plain;
    size_t size;
    size_t alignment;
    size_t number_width;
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
