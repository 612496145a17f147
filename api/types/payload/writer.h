/* The one way to write a payload by a model's type, in any encoding. The caller gives the values in
 * the order that a walk visits them, and the writer adds headers, padding and the members that are
 * left out. As in generated code, a first pass measures and a second writes.
 *
 * Types are resolved, and `member` is as for a visitor. Values are not checked against bounds. Any
 * thread; it neither allocates nor waits. */
#pragma once

#include "api/types/payload/walk.h"

/* A struct, union or collection that is being written. */
struct bora_write_level {
    const struct bora_model_type *type;
    size_t start;
    size_t next;                 /* in a struct, the first member that has not been written */
    bora_cdr_open_header header; /* of the member that is being written */
};

struct bora_payload_writer {
    struct bora_visitor visitor; /* writes all that a walk visits */
    bora_cdr_writer out;
    unsigned encoding;
    bool key_only;
    /* The payload passed BORA_MAX_PAYLOAD_SIZE or BORA_WALK_MAX_LEVELS, or a wide character has no
     * form in the encoding. Further calls do nothing. */
    bool failed;
    unsigned depth;
    struct bora_write_level levels[BORA_WALK_MAX_LEVELS];
};

/* Starts a pass, which measures if `payload` is NULL. Otherwise `size` is what measuring gave. */
void bora_write_start(struct bora_payload_writer *writer, unsigned encoding, bool key_only,
                      void *payload, size_t size);

/* Ends a pass over a value of `type`. Returns the size, a multiple of 4, or 0 if it failed. */
size_t bora_write_finish(struct bora_payload_writer *writer, const struct bora_model_type *type);

/* These two bracket a struct, union, array or sequence. `count` is a sequence's length. */
void bora_write_begin(struct bora_payload_writer *writer, const struct bora_member *member,
                      const struct bora_model_type *type, uint64_t count);
void bora_write_end(struct bora_payload_writer *writer);

/* These two write a scalar or a string. */
void bora_write_value(struct bora_payload_writer *writer, const struct bora_member *member,
                      const struct bora_model_type *type, const struct bora_walked_value *value);
void bora_write_constant(struct bora_payload_writer *writer, const struct bora_member *member,
                         const struct bora_model_type *type, const struct bora_value *constant);

/* Writes the member's declared default, or else the type's. */
void bora_write_default(struct bora_payload_writer *writer, const struct bora_member *member,
                        const struct bora_model_type *type);
