/* What the front end keeps for a model: the names that files declare, and what it has read. The
 * calls run under bora_model_try(). */
#pragma once

#include "api/tools/idl/parse/load.h"
#include "api/types/model/build.h"

enum bora_symbol_kind {
    BORA_SYMBOL_MODULE,
    BORA_SYMBOL_TYPE,
    BORA_SYMBOL_CONSTANT, /* enumerators and flags too */
};

struct bora_symbol {
    enum bora_symbol_kind kind;
    struct bora_model_type *type;
    struct bora_value value;
    struct bora_location where;
};

struct bora_idl {
    struct bora_idl_options options;
    struct bora_table symbols;    /* by scoped name */
    struct bora_table wire_names; /* types whose two names differ */
    struct bora_table sources;    /* files, by identity */
    struct bora_table includes;   /* pairs of files */
    struct bora_table macros;
    struct bora_table annotations; /* names that are declared, or were warned of */
    struct bora_table bases;       /* of each interface */
    struct bora_declaration *declarations, **next_declaration;
    struct bora_declaration **unfinished; /* the first of the file that is being loaded */
    struct bora_declaration *omissions, **next_omission; /* declarations that are left out */
    const char *unsupported; /* why the definition being read must be left out, or NULL */
    struct bora_idl_warning *warnings, **next_warning;
    struct bora_model_file *files, **next_file;
    size_t source_size;
    unsigned implied_includes; /* that are being read */
    bool text_only;            /* no file may be opened */
};

static inline struct bora_idl *bora_idl_of(const struct bora_model *model)
{
    return model->front_end;
}

void bora_idl_warn(struct bora_model *model, struct bora_location where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "scope::name", or the name alone if the scope is empty. */
const char *bora_idl_scoped(struct bora_model *model, const char *scope, const char *name,
                            struct bora_location where);
/* Fails if the name is taken. */
void bora_idl_bind(struct bora_model *model, const char *name, struct bora_symbol symbol);
struct bora_declaration *bora_idl_declare(struct bora_model *model, enum bora_declaration_kind kind,
                                          const char *name, struct bora_model_type *type,
                                          struct bora_location where);
/* These two bind a type to its own name, and define and declare it. */
void bora_idl_bind_type(struct bora_model *model, struct bora_model_type *type);
void bora_idl_define(struct bora_model *model, struct bora_model_type *type);

/* Announces PACKAGE::msg::Name as ROS 2 does, as PACKAGE::msg::dds_::Name_. Likewise in srv and
 * action. */
void bora_idl_name_for_ros(struct bora_model *model, struct bora_model_type *type);
