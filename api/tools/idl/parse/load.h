/* The compiler's front end: it loads OMG IDL and ROS 2 interface files into a model, and lists what
 * they declare. Everything belongs to the model, which only one thread may use while it loads. */
#pragma once

#include "api/types/model/model.h"

#define BORA_IDL_MAX_SOURCE (16u << 20) /* bytes of all files in one model */
#define BORA_IDL_MAX_TOKENS (1u << 20)  /* read for one file and what it includes */

enum bora_declaration_kind {
    BORA_DECLARES_TYPE,
    BORA_DECLARES_FORWARD,
    BORA_DECLARES_CONSTANT,
};

struct bora_declaration {
    enum bora_declaration_kind kind;
    const char *name;
    struct bora_model_type *type;
    struct bora_value value;
    struct bora_location where;
    struct bora_declaration *next;
};

/* Something that the author of a file should know, but that does not stop it from loading. */
struct bora_idl_warning {
    const struct bora_model_file *file;
    const char *text; /* in the form of bora_model_error() */
    struct bora_idl_warning *next;
};

struct bora_idl_options {
    const char *const *include_dirs;
    size_t include_dir_count;
    const char *const *macros; /* "NAME" or "NAME=VALUE" */
    size_t macro_count;
    bool appendable; /* for structs and unions that do not say */
    /* The same as idlc's -x has it: for enums too, unless it is mutable. */
    enum bora_extensibility extensibility;
    bool nested;  /* for structs and unions that do not say */
    bool wchar32; /* wide characters take 4 bytes on the wire */
    bool ros;     /* IDL is ROS 2's: wchar32, and its types get their wire names */
};

/* A model that the calls below can use, for bora_model_destroy(). `options` may be NULL, and what
 * it points to must outlive the model. NULL if out of memory. */
struct bora_model *bora_idl_create(const struct bora_idl_options *options);

/* Adds an IDL or ROS 2 file, and what it includes or refers to, each once. `file` may be NULL.
 * Fails with -EINVAL or -ENOMEM; the model is then good only for its error. */
int bora_idl_load(struct bora_model *model, const char *path, const struct bora_model_file **file);

/* The same for text that `path` merely names. It may not refer to any file. */
int bora_idl_load_text(struct bora_model *model, const char *path, const char *text, size_t size,
                       const struct bora_model_file **file);

/* By scoped name or wire name. NULL if there is none, or it is left out. */
const struct bora_model_type *bora_idl_find(const struct bora_model *model, const char *name);
/* Why the type with that name is left out, or NULL. */
const char *bora_idl_why_omitted(const struct bora_model *model, const char *name);

/* Lists, in the order that they were read. */
const struct bora_declaration *bora_idl_declarations(const struct bora_model *model);
const struct bora_declaration *bora_idl_omissions(const struct bora_model *model);
const struct bora_model_file *bora_idl_files(const struct bora_model *model);
const struct bora_idl_warning *bora_idl_warnings(const struct bora_model *model);

static inline bool bora_declares_topic_type(const struct bora_declaration *d,
                                            const struct bora_model_file *file)
{
    return d->where.file == file && d->kind == BORA_DECLARES_TYPE && bora_is_aggregate(d->type) &&
           !d->type->nested;
}
