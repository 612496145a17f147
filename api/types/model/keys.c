#include "api/types/model/keys.h"

#include <stdlib.h>
#include <string.h>

#include "api/types/model/extent.h"

static struct bora_model_type *copy_without_keys(struct bora_model *model,
                                                 const struct bora_model_type *type)
{
    size_t size = type->member_count * sizeof *type->members;
    struct bora_model_type *copy = bora_model_allocate(model, sizeof *copy);
    *copy = *type;
    copy->members = bora_model_allocate(model, size);
    for (size_t i = 0; i < type->member_count; i++) {
        copy->members[i] = type->members[i];
        copy->members[i].key = false;
    }
    copy->keyed = false;
    copy->key_order = NULL;
    copy->key_count = 0;
    copy->key_extent = (struct bora_extent){0};
    copy->variant = ++model->variants;
    return copy;
}

void bora_model_add_key(struct bora_model *model, struct bora_model_type *type, const char *path,
                        struct bora_location where)
{
    size_t length = strcspn(path, ".");
    struct bora_member *member = bora_find_member(type, path, length);
    if (!member)
        bora_model_fail(model, where, "'%s' has no member '%.*s'", type->name, (int)length, path);
    if (type->keyed && !type->has_key_list && !member->key)
        bora_model_fail(model, where, "'%s' has other keys, from @key or its base", type->name);

    bool in_part = path[length] == '.';
    if (member->key && in_part != (member->type->variant != 0))
        bora_model_fail(model, where, "'%s' is a key both whole and in part", member->name);
    if (in_part && bora_resolve(member->type)->kind != BORA_KIND_STRUCT)
        bora_model_fail(model, where, "'%s' is not a struct", member->name);
    if (!member->key) {
        type->has_key_list = true;
        type->keyed = true;
        member->key = true;
        if (in_part)
            member->type = copy_without_keys(model, bora_resolve(member->type));
    }
    if (in_part)
        bora_model_add_key(model, member->type, path + length + 1, where);
}

static int by_id(const void *a, const void *b, void *members)
{
    uint32_t first = ((const struct bora_member *)members)[*(const size_t *)a].id;
    uint32_t second = ((const struct bora_member *)members)[*(const size_t *)b].id;
    return (first > second) - (first < second);
}

static void order_by_id(struct bora_model *model, struct bora_model_type *type)
{
    size_t *order = bora_model_allocate(model, type->member_count * sizeof *order);
    for (size_t i = 0; i < type->member_count; i++) {
        if (bora_is_in_key(type, &type->members[i]))
            order[type->key_count++] = i;
    }
    qsort_r(order, type->key_count, sizeof *order, by_id, type->members);
    type->key_order = order;
}

const char *bora_key_obstacle(const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (member->optional || member->external)
        return "@optional or @external";
    if (type->kind == BORA_KIND_UNION)
        return "a union";
    if (bora_is_map(type))
        return "a map";
    if ((bora_is_collection(type) ? bora_element_of(type) : type)->kind == BORA_KIND_FLOAT128)
        return "a long double";
    if (bora_is_collection(type) && !bora_is_scalar(bora_element_of(type)))
        return "a collection of anything but primitives, enums or bitmasks";
    if (type->kind == BORA_KIND_STRUCT && type->member_count == 0)
        return "an empty struct";
    return NULL;
}

static void plan_payload(struct bora_model_type *type)
{
    struct bora_extent *wire = type->key_wire;
    bool is_mutable = type->extensibility == BORA_MUTABLE;
    type->flat_key = type->extensibility == BORA_FINAL;
    wire[0] = (struct bora_extent){0};
    wire[1] = type->flat_key ? wire[0] : bora_extent_of(4, 4, true);
    for (size_t i = 0, keys = 0; i < type->member_count; i++) {
        if (!bora_is_in_key(type, &type->members[i]))
            continue;
        const struct bora_model_type *part = bora_resolve(type->members[i].type);
        bool is_struct = part->kind == BORA_KIND_STRUCT;
        type->flat_key &= type->key_order[keys++] == i && (!is_struct || part->flat_key);
        const struct bora_extent *value = is_struct ? part->key_wire : part->layout.wire;
        if (is_mutable)
            wire[1] = bora_extent_then(wire[1], bora_extent_of(4, 8, true));
        wire[0] =
            bora_extent_then(wire[0], is_mutable ? bora_extent_as_parameter(value[0]) : value[0]);
        wire[1] = bora_extent_then(wire[1], value[1]);
    }
    if (is_mutable)
        wire[0] = bora_extent_then(wire[0], bora_extent_of(4, 4, false));
}

void bora_plan_key(struct bora_model *model, struct bora_model_type *type)
{
    if (type->key_order)
        return;
    order_by_id(model, type);
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        if (bora_key_obstacle(member))
            bora_model_fail(model, member->where, "'%s' is part of a key, so it cannot be %s",
                            member->name, bora_key_obstacle(member));
        struct bora_model_type *part = bora_resolve(member->type);
        struct bora_extent extent = part->layout.wire[1];
        if (part->kind == BORA_KIND_STRUCT) {
            bora_plan_key(model, part);
            extent = part->key_extent;
        }
        type->key_extent = bora_extent_then(type->key_extent, extent);
    }
    plan_payload(type);
}
