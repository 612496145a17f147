/* Writes each type's static functions (enum bora_gen_job), in any language. The code that it
 * writes calls <bora/cdr.h>. */
#pragma once

#include "api/tools/idl/backend/generator.h"

/* run.c */

/* Members of a struct that are handled in one step: one alone, or plain ones that lie together. */
struct bora_gen_run {
    const struct bora_member *first;
    size_t count;
    bool plain;
    size_t size;
    size_t alignment;
    size_t number_width;
    const char *address; /* in `sample` */
    const char *remark;  /* a comment that names the last member, or "" */
};

struct bora_gen_run bora_gen_run_at(struct bora_generator *g, const struct bora_model_type *type,
                                    size_t index, enum bora_gen_job job);

/* What an array or sequence holds, once arrays of arrays are flattened. */
struct bora_gen_contents {
    const struct bora_model_type *element;
    const char *buffer;
    const char *count;
    const char *size; /* of all elements, if they are plain */
    bool plain;       /* they lie together, as they do on the wire */
};

/* `length` is an expression for a sequence's. */
struct bora_gen_contents bora_gen_contents(struct bora_generator *g,
                                           const struct bora_model_type *collection,
                                           const char *value, const char *length);

bool bora_gen_has_optional(const struct bora_model_type *type);

/* How many positions a scan notes, and which is a member's. A discriminator's is the first. */
size_t bora_gen_position_count(const struct bora_model_type *type);
size_t bora_gen_position(const struct bora_model_type *type, const struct bora_member *member);

/* The body of each job: put.c, read.c, read_value.c, reset.c, key.c and key_payload.c. */

void bora_gen_put(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_scan(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_get(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_swap(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_valid(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_reset(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_key(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_hash(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_put_key(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_copy_key(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_get_key(struct bora_generator *g, const struct bora_model_type *type);

void bora_gen_put_value(struct bora_generator *g, const struct bora_model_type *type,
                        const char *value);
/* These two write what XCDR2 puts before and after a value. */
const char *bora_gen_put_open(struct bora_generator *g, bool delimited);
void bora_gen_put_close(struct bora_generator *g, const char *start);

/* Writes a member that is present, by `write`, with the header that a mutable type gives it. */
void bora_gen_put_framed(struct bora_generator *g, const struct bora_model_type *owner,
                         const struct bora_member *member, bora_gen_member_writer *write);
/* Writes a struct's or union's own framing around `members`. If they have headers, it is called
 * once for each XCDR version. */
void bora_gen_put_aggregate(struct bora_generator *g, const struct bora_model_type *type,
                            void (*members)(struct bora_generator *,
                                            const struct bora_model_type *));

/* Scans a struct, so that bora_gen_seek() can then go to each of its keys. */
void bora_gen_find_keys(struct bora_generator *g, const struct bora_model_type *type);
void bora_gen_seek(struct bora_generator *g, const struct bora_model_type *owner,
                   const struct bora_member *member);

/* Decodes into `value`, or only validates if that is NULL. */
void bora_gen_read_value(struct bora_generator *g, const struct bora_model_type *type,
                         const char *value);
/* Changes the byte order of each member of a run. */
void bora_gen_swap_run(struct bora_generator *g, const struct bora_model_type *type,
                       const struct bora_gen_run *run);
void bora_gen_reset_member(struct bora_generator *g, const struct bora_model_type *owner,
                           const struct bora_member *member);
