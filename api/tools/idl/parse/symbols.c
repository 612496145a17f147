#include "api/tools/idl/parse/symbols.h"

#include <string.h>

void bora_idl_warn(struct bora_model *model, struct bora_location where, const char *format, ...)
{
    char text[BORA_MODEL_MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    bora_model_message(text, where, "warning: ", format, arguments);
    va_end(arguments);
    struct bora_idl_warning *warning = bora_model_allocate(model, sizeof *warning);
    *warning =
        (struct bora_idl_warning){where.file, bora_model_copy(model, text, strlen(text)), NULL};
    *bora_idl_of(model)->next_warning = warning;
    bora_idl_of(model)->next_warning = &warning->next;
}

const struct bora_idl_warning *bora_idl_warnings(const struct bora_model *model)
{
    return bora_idl_of(model)->warnings;
}

const char *bora_idl_scoped(struct bora_model *model, const char *scope, const char *name,
                            struct bora_location where)
{
    const char *scoped = *scope ? bora_model_format(model, "%s::%s", scope, name) : name;
    if (strlen(scoped) > BORA_MODEL_MAX_NAME)
        bora_model_fail(model, where, "a name with its scope is longer than %d bytes",
                        BORA_MODEL_MAX_NAME);
    return scoped;
}

void bora_idl_bind(struct bora_model *model, const char *name, struct bora_symbol symbol)
{
    void **slot = bora_table_slot(model, &bora_idl_of(model)->symbols, name);
    const struct bora_symbol *earlier = *slot;
    if (earlier)
        bora_model_fail(model, symbol.where, "'%s' is already declared, at %s:%u:%u", name,
                        earlier->where.file->path, earlier->where.line, earlier->where.column);
    *slot = memcpy(bora_model_allocate(model, sizeof symbol), &symbol, sizeof symbol);
}

struct bora_declaration *bora_idl_declare(struct bora_model *model, enum bora_declaration_kind kind,
                                          const char *name, struct bora_model_type *type,
                                          struct bora_location where)
{
    struct bora_declaration *declaration = bora_model_allocate(model, sizeof *declaration);
    *declaration =
        (struct bora_declaration){.kind = kind, .name = name, .type = type, .where = where};
    *bora_idl_of(model)->next_declaration = declaration;
    bora_idl_of(model)->next_declaration = &declaration->next;
    return declaration;
}

void bora_idl_bind_type(struct bora_model *model, struct bora_model_type *type)
{
    bora_idl_bind(model, type->name,
                  (struct bora_symbol){BORA_SYMBOL_TYPE, type, .where = type->where});
}

void bora_idl_define(struct bora_model *model, struct bora_model_type *type)
{
    bora_idl_declare(model, BORA_DECLARES_TYPE, type->name, bora_model_define(model, type),
                     type->where);
}

void bora_idl_name_for_ros(struct bora_model *model, struct bora_model_type *type)
{
    const char *scope = strstr(type->name, "::");
    if (!scope)
        return;
    const char *name = strrchr(scope, ':') + 1;
    const char *kind = bora_model_copy(model, scope, (size_t)(name - scope));
    if (strcmp(kind, "::msg::") != 0 && strcmp(kind, "::srv::") != 0 &&
        strcmp(kind, "::action::") != 0)
        return;
    type->wire_name = bora_idl_scoped(
        model, bora_model_format(model, "%.*sdds_", (int)(name - type->name), type->name),
        bora_model_format(model, "%s_", name), type->where);
    *bora_table_slot(model, &bora_idl_of(model)->wire_names, type->wire_name) = type;
}

static const struct bora_model_type *find_type(const struct bora_model *model, const char *name)
{
    const struct bora_symbol *symbol = bora_table_get(&bora_idl_of(model)->symbols, name);
    if (symbol && symbol->kind == BORA_SYMBOL_TYPE)
        return symbol->type;
    return bora_table_get(&bora_idl_of(model)->wire_names, name);
}

const struct bora_model_type *bora_idl_find(const struct bora_model *model, const char *name)
{
    const struct bora_model_type *type = find_type(model, name);
    return type && !type->omitted ? type : NULL;
}

const char *bora_idl_why_omitted(const struct bora_model *model, const char *name)
{
    const struct bora_model_type *type = find_type(model, name);
    return type ? type->omitted : NULL;
}

const struct bora_declaration *bora_idl_declarations(const struct bora_model *model)
{
    return bora_idl_of(model)->declarations;
}

const struct bora_declaration *bora_idl_omissions(const struct bora_model *model)
{
    return bora_idl_of(model)->omissions;
}

const struct bora_model_file *bora_idl_files(const struct bora_model *model)
{
    return bora_idl_of(model)->files;
}
