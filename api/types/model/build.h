/* How to add types to a model. Everything here must run under bora_model_try(): a failure does
 * not return, but unwinds to it. Nothing leaks, since all memory belongs to the model. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "api/types/model/model.h"

#define BORA_MODEL_MAX_MESSAGE 1024

/* A map from names. It is empty when zeroed, and only good in the model that filled it. */
struct bora_table {
    struct bora_table_node *root;
};

struct bora_model {
    struct bora_model_type *primitives[BORA_KIND_FLOAT128 + 1][2];
    unsigned definitions; /* how many types have been defined */
    unsigned variants;    /* how many structs key lists have copied */
    void *front_end;      /* state of whatever fills the model, which the model never reads */

    struct bora_chunk *chunks;
    size_t allocated, max_memory;
    struct bora_location progress; /* where to report running out of memory */
    jmp_buf *unwind;
    int status;
    char error[BORA_MODEL_MAX_MESSAGE];
};

/* Runs `work`, and returns 0 or the negative errno that it failed with. */
int bora_model_try(struct bora_model *model, void (*work)(struct bora_model *, void *),
                   void *context);

_Noreturn void bora_model_fail(struct bora_model *model, struct bora_location where,
                               const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Writes a message in the form of bora_model_error(), with `label` before its cause. */
void bora_model_message(char text[static BORA_MODEL_MAX_MESSAGE], struct bora_location where,
                        const char *label, const char *format, va_list arguments)
    __attribute__((format(printf, 4, 0)));

/* Fails if `depth` levels of `what` are too many. */
void bora_model_check_depth(struct bora_model *model, struct bora_location where, size_t depth,
                            const char *what);

/* Zeroed memory. */
void *bora_model_allocate(struct bora_model *model, size_t size) __attribute__((returns_nonnull));
char *bora_model_copy(struct bora_model *model, const char *text, size_t length);
char *bora_model_format(struct bora_model *model, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *bora_model_vformat(struct bora_model *model, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), nonnull(2)));

/* Returns the array, or a copy of it, with room for a zeroed item after `count` others. The array
 * must have come from here, and be NULL at first. */
void *bora_model_extend(struct bora_model *model, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* Adds an item, which must be of the array's own type, to such an array, and updates `items` and
 * `count`. */
#define BORA_MODEL_APPEND(model, items, count, ...)                                         \
    do {                                                                                    \
        __auto_type appended = __VA_ARGS__;                                                 \
        __typeof__(appended) *extended =                                                    \
            bora_model_extend(model, (void *)(items), count, sizeof(__typeof__(appended))); \
        extended[(count)++] = appended;                                                     \
        (items) = extended;                                                                 \
    } while (0)

void *bora_table_get(const struct bora_table *table, const char *name);
/* Where the name's value is kept, NULL at first. `name` must last as long as the model. */
void **bora_table_slot(struct bora_model *model, struct bora_table *table, const char *name);

/* The same for a table whose keys are addresses. */
void **bora_table_slot_at(struct bora_model *model, struct bora_table *table, const void *address);

/* Types, each once, in breadth-first order. It is empty when zeroed. */
struct bora_type_set {
    const struct bora_model_type **types;
    size_t count;
    struct bora_table seen;
};

/* Adds a type and all that it refers to. They may belong to another model than the set does. */
void bora_type_set_add(struct bora_model *model, struct bora_type_set *set,
                       const struct bora_model_type *root);

/* A type is made, filled in and then defined, which checks it and works out its layout. */
struct bora_model_type *bora_model_new(struct bora_model *model, enum bora_kind kind,
                                       const char *name, struct bora_location where);
struct bora_model_type *bora_model_define(struct bora_model *model, struct bora_model_type *type);

/* These make, fill in and define a type. `other_form` asks for a wchar of 4 bytes, or an integer's
 * sized name. */
struct bora_model_type *bora_model_primitive(struct bora_model *model, enum bora_kind kind,
                                             bool other_form);
struct bora_model_type *bora_model_string(struct bora_model *model, enum bora_kind kind,
                                          uint32_t bound, bool wchar32, struct bora_location where);
struct bora_model_type *bora_model_sequence(struct bora_model *model,
                                            struct bora_model_type *element, uint32_t bound,
                                            struct bora_location where);
struct bora_model_type *bora_model_array(struct bora_model *model, struct bora_model_type *element,
                                         const uint32_t *dimensions, size_t count,
                                         struct bora_location where);

/* Makes the struct that a map is a sequence of. It is left for the caller to define, which may have
 * to wait for the value's type. */
struct bora_model_type *bora_model_map_entry(struct bora_model *model, const char *name,
                                             struct bora_model_type *key,
                                             struct bora_model_type *value,
                                             struct bora_location where);

void bora_model_add_bitfield(struct bora_model *model, struct bora_model_type *type,
                             struct bora_bitfield field);

/* Appends a zeroed member. The pointer is good until the next call. */
struct bora_member *bora_model_add_member(struct bora_model *model, struct bora_model_type *type,
                                          struct bora_location where);

/* Gives a struct that has no members yet a base, which is a defined struct, and all its members. */
void bora_model_inherit(struct bora_model *model, struct bora_model_type *type,
                        struct bora_model_type *base, struct bora_location where);

/* Makes a key of the member at `path`, such as "header.id". */
void bora_model_add_key(struct bora_model *model, struct bora_model_type *type, const char *path,
                        struct bora_location where);
