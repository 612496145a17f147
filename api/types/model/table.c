/* Names and what they stand for. */
#include "api/types/model/build.h"

#include <stdio.h>
#include <string.h>

/* An AA tree: balanced whatever the names, and made of the model's own memory, which tsearch()
 * cannot be. */
struct bora_table_node {
    struct bora_table_node *left, *right;
    unsigned level;
    const char *name;
    void *value;
};

static struct bora_table_node *find(struct bora_table_node *node, const char *name)
{
    for (int order; node && (order = strcmp(name, node->name)) != 0;)
        node = order < 0 ? node->left : node->right;
    return node;
}

static struct bora_table_node *insert(struct bora_table_node *node, struct bora_table_node *added)
{
    if (!node)
        return added;
    if (strcmp(added->name, node->name) < 0)
        node->left = insert(node->left, added);
    else
        node->right = insert(node->right, added);

    struct bora_table_node *left = node->left;
    if (left && left->level == node->level) {
        node->left = left->right;
        left->right = node;
        node = left;
    }
    struct bora_table_node *right = node->right;
    if (right && right->right && right->right->level == node->level) {
        node->right = right->left;
        right->left = node;
        right->level++;
        node = right;
    }
    return node;
}

void *bora_table_get(const struct bora_table *table, const char *name)
{
    const struct bora_table_node *node = find(table->root, name);
    return node ? node->value : NULL;
}

void **bora_table_slot(struct bora_model *model, struct bora_table *table, const char *name)
{
    struct bora_table_node *node = find(table->root, name);
    if (!node) {
        node = bora_model_allocate(model, sizeof *node);
        node->name = name;
        table->root = insert(table->root, node);
    }
    return &node->value;
}

void **bora_table_slot_at(struct bora_model *model, struct bora_table *table, const void *address)
{
    char name[sizeof "0x" + 2 * sizeof address];
    size_t length = (size_t)snprintf(name, sizeof name, "%p", address);
    struct bora_table_node *node = find(table->root, name);
    return node ? &node->value
                : bora_table_slot(model, table, bora_model_copy(model, name, length));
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
    void **slot = bora_table_slot(model, &model->symbols, name);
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
    *model->next_declaration = declaration;
    model->next_declaration = &declaration->next;
    return declaration;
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
    *bora_table_slot(model, &model->wire_names, type->wire_name) = type;
}

static const struct bora_model_type *find_type(const struct bora_model *model, const char *name)
{
    const struct bora_symbol *symbol = bora_table_get(&model->symbols, name);
    if (symbol && symbol->kind == BORA_SYMBOL_TYPE)
        return symbol->type;
    return bora_table_get(&model->wire_names, name);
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
    return model->declarations;
}

const struct bora_model_file *bora_idl_files(const struct bora_model *model)
{
    return model->files;
}
