/* Maps and sets that live in a model's memory. */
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

static void add_one(struct bora_model *model, struct bora_type_set *set,
                    const struct bora_model_type *type)
{
    void **seen = type ? bora_table_slot_at(model, &set->seen, type) : NULL;
    if (!seen || *seen)
        return;
    *seen = set;
    BORA_MODEL_APPEND(model, set->types, set->count, type);
}

void bora_type_set_add(struct bora_model *model, struct bora_type_set *set,
                       const struct bora_model_type *root)
{
    size_t i = set->count;
    for (add_one(model, set, root); i < set->count; i++) {
        const struct bora_model_type *type = set->types[i];
        add_one(model, set, type->base ? type->base : type->element);
        for (size_t j = 0; j < type->member_count; j++)
            add_one(model, set, type->members[j].type);
    }
}
