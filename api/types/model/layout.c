#include "api/types/model/layout.h"

#include <sys/param.h>

#include "api/types/model/extent.h"
#include "engine/base/util.h"

#define POINTER_SIZE 8
#define SEQUENCE_SIZE 24
#define ENUM_SIZE 4
#define WCHAR_SIZE 4
#define MAX_WEIGHT 1000

/* Adds `size` bytes at `alignment` to the wire forms, from XCDR version `since` on. */
static void add_bytes(struct bora_layout *layout, int since, size_t alignment, uint64_t size)
{
    for (int v = since - 1; v < 2; v++)
        layout->wire[v] = bora_extent_then(layout->wire[v], bora_extent_of(alignment, size, v));
}

static void add_values(struct bora_layout *layout, const struct bora_model_type *type,
                       uint64_t count)
{
    if (!type->defined) {
        add_bytes(layout, 1, 1, BORA_EXTENT_UNBOUNDED);
        return;
    }
    for (int v = 0; v < 2; v++)
        layout->wire[v] =
            bora_extent_then(layout->wire[v], bora_extent_times(type->layout.wire[v], count));
}

/* Adds a part's depth, weight and use of the heap to the type that contains it. */
static void contain(struct bora_layout *layout, const struct bora_model_type *part)
{
    layout->depth = MAX(layout->depth, part->layout.depth + 1);
    layout->weight = MIN(layout->weight + part->layout.weight, MAX_WEIGHT);
    layout->heap |= part->layout.heap;
    layout->refers_forward |=
        !part->defined || (part->layout.refers_forward && !bora_is_aggregate(part));
    if (layout->refers_forward)
        layout->weight = MAX_WEIGHT;
}

static void lay_out_scalar(struct bora_model_type *type)
{
    bool is_enum = type->kind == BORA_KIND_ENUM;
    bool plain = !is_enum && type->kind != BORA_KIND_BOOL && type->kind != BORA_KIND_WCHAR &&
                 type->kind != BORA_KIND_FLOAT128;
    size_t wire_alignment = MIN(type->width, 8);
    size_t size = type->kind == BORA_KIND_WCHAR ? WCHAR_SIZE : is_enum ? ENUM_SIZE : type->width;
    type->layout = (struct bora_layout){
        .size = size,
        .alignment = size,
        .min_wire_size = type->width,
        .first_alignment = {wire_alignment, wire_alignment},
        .number_width = type->width,
        .weight = 1,
        .plain = plain,
        .always_valid = plain,
        .zero_default = type->default_literal == 0,
    };
    add_bytes(&type->layout, 1, wire_alignment, type->width);
}

static void lay_out_string(struct bora_model_type *type)
{
    bool wide = type->kind == BORA_KIND_WSTRING;
    size_t character = wide ? WCHAR_SIZE : 1;
    type->layout = (struct bora_layout){
        .size = type->bound ? ((size_t)type->bound + 1) * character : POINTER_SIZE,
        .alignment = type->bound ? character : POINTER_SIZE,
        .min_wire_size = 4 + !wide,
        .first_alignment = {4, 4},
        .weight = 2,
        .heap = !type->bound,
        .zero_default = type->bound,
    };
    add_bytes(&type->layout, 1, 4,
              type->bound ? 4 + type->bound * type->width + !wide : BORA_EXTENT_UNBOUNDED);
}

static void lay_out_sequence(struct bora_model_type *type)
{
    struct bora_layout *layout = &type->layout;
    *layout = (struct bora_layout){
        .size = SEQUENCE_SIZE,
        .alignment = POINTER_SIZE,
        .min_wire_size = 4,
        .first_alignment = {4, 4},
        .weight = 2,
        .heap = true,
    };
    contain(layout, type->element);
    if (bora_is_delimited(type))
        add_bytes(layout, 2, 4, 4);
    add_bytes(layout, 1, 4, type->bound ? 4 : BORA_EXTENT_UNBOUNDED);
    add_values(layout, type->element, type->bound);
}

static void lay_out_array(struct bora_model_type *type)
{
    uint64_t count;
    const struct bora_model_type *element = bora_flatten(type, &count);
    bool delimited = bora_is_delimited(type);
    struct bora_layout *layout = &type->layout;
    *layout = (struct bora_layout){
        .size = bora_extent_product(element->layout.size, count),
        .alignment = element->layout.alignment,
        .min_wire_size = bora_extent_product(element->layout.min_wire_size, count),
        .first_alignment = {element->layout.first_alignment[0],
                            delimited ? 4 : element->layout.first_alignment[1]},
        .number_width = element->layout.number_width,
        .plain = element->layout.plain && !delimited,
        .always_valid = element->layout.always_valid,
        .zero_default = element->layout.zero_default,
    };
    contain(layout, type->element);
    layout->depth += type->dimension_count - 1;
    if (delimited)
        add_bytes(layout, 2, 4, 4);
    add_values(layout, element, count);
}

size_t bora_member_size(const struct bora_member *member)
{
    return bora_is_indirect(member) ? POINTER_SIZE : member->type->layout.size;
}

static size_t member_alignment(const struct bora_member *member)
{
    return bora_is_indirect(member) ? POINTER_SIZE : member->type->layout.alignment;
}

bool bora_is_plain_member(const struct bora_member *member)
{
    return member->type->layout.plain && !bora_is_indirect(member);
}

bool bora_continues_run(const struct bora_member *first, const struct bora_member *next,
                        size_t run_size)
{
    size_t alignment = next->type->layout.alignment;
    return bora_is_plain_member(next) && next->offset == first->offset + run_size &&
           alignment <= first->type->layout.alignment &&
           bora_round_up(run_size, alignment) == run_size;
}

static void contain_member(struct bora_layout *layout, const struct bora_member *member)
{
    contain(layout, member->type);
    layout->heap |= bora_is_indirect(member);
    layout->alignment = MAX(layout->alignment, member_alignment(member));
}

/* The base is the C struct's first member, so its padding at the end stays. */
static void place_members(struct bora_model_type *type)
{
    struct bora_layout *layout = &type->layout;
    if (type->base) {
        layout->size = type->base->layout.size;
        layout->depth = type->base->layout.depth + 1;
    }
    for (size_t i = 0; i < type->member_count; i++) {
        struct bora_member *member = &type->members[i];
        contain_member(layout, member);
        if (!member->inherited) {
            member->offset = bora_round_up(layout->size, member_alignment(member));
            layout->size = member->offset + bora_member_size(member);
        }
    }
    layout->size = bora_round_up(MAX(layout->size, 1), layout->alignment);
}

static void add_member(struct bora_layout *layout, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    bool is_mutable = owner->extensibility == BORA_MUTABLE;
    struct bora_layout value = {0};
    add_values(&value, member->type, 1);
    if (is_mutable || member->optional) {
        value.wire[0] = bora_extent_as_parameter(value.wire[0]);
        add_bytes(layout, 2, is_mutable ? 4 : 1, is_mutable ? 8 : 1);
    }
    for (int v = 0; v < 2; v++)
        layout->wire[v] = bora_extent_then(layout->wire[v], value.wire[v]);
}

/* These two add what comes before and after the members of a struct or union. */
static void start_framing(struct bora_model_type *type)
{
    if (type->extensibility != BORA_FINAL)
        add_bytes(&type->layout, 2, 4, 4);
}

static void finish_framing(struct bora_model_type *type)
{
    struct bora_layout *layout = &type->layout;
    if (type->extensibility != BORA_FINAL)
        layout->first_alignment[1] = 4;
    if (type->extensibility == BORA_MUTABLE) {
        layout->first_alignment[0] = 4;
        layout->wire[0] = bora_extent_then(layout->wire[0], bora_extent_of(4, 4, false));
    }
}

static void lay_out_struct(struct bora_model_type *type)
{
    bool final = type->extensibility == BORA_FINAL;
    struct bora_layout *layout = &type->layout;
    *layout = (struct bora_layout){
        .alignment = 1,
        .first_alignment = {1, 1},
        .weight = 1,
        .plain = final,
        .always_valid = final,
        .zero_default = true,
    };
    place_members(type);
    start_framing(type);

    size_t run_size = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        const struct bora_layout *part = &member->type->layout;
        if (i == 0) {
            for (int v = 0; v < 2; v++)
                layout->first_alignment[v] = MAX(bora_first_alignment(member, v), 1);
            layout->number_width = part->number_width;
        }
        layout->plain = layout->plain && bora_is_plain_member(member) &&
                        bora_continues_run(type->members, member, run_size);
        run_size += part->size;
        if (part->number_width != layout->number_width)
            layout->number_width = 0;
        layout->always_valid &= part->always_valid && !bora_is_indirect(member);
        layout->zero_default &=
            part->zero_default && !bora_is_indirect(member) && !member->defaults;
        layout->min_wire_size =
            MIN(layout->min_wire_size + (member->optional ? 1 : part->min_wire_size), UINT32_MAX);

        add_member(layout, type, member);
    }
    layout->plain &= run_size == layout->size;
    /* In XCDR2 a size header with no members after it is a valid value. */
    if (!final)
        layout->min_wire_size = MIN(layout->min_wire_size, 4);
    finish_framing(type);
}

static void lay_out_union(struct bora_model_type *type)
{
    const struct bora_layout *discriminator = &type->element->layout;
    struct bora_layout *layout = &type->layout;
    *layout = (struct bora_layout){
        .alignment = 1,
        .min_wire_size = MIN(discriminator->min_wire_size, 4),
        .first_alignment = {discriminator->first_alignment[0], discriminator->first_alignment[1]},
        .weight = 2,
    };
    struct bora_layout longest = {0};
    size_t largest = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        contain_member(layout, member);
        largest = MAX(largest, bora_member_size(member));
        struct bora_layout branch = {0};
        add_member(&branch, type, member);
        for (int v = 0; v < 2; v++)
            longest.wire[v] = bora_extent_either(longest.wire[v], branch.wire[v]);
    }

    size_t offset = bora_round_up(discriminator->size, layout->alignment);
    for (size_t i = 0; i < type->member_count; i++)
        type->members[i].offset = offset;
    layout->alignment = MAX(layout->alignment, discriminator->alignment);
    layout->size = bora_round_up(offset + largest, layout->alignment);

    start_framing(type);
    struct bora_member first = bora_discriminator_of(type);
    add_member(layout, type, &first);
    for (int v = 0; v < 2; v++)
        layout->wire[v] = bora_extent_then(layout->wire[v], longest.wire[v]);
    finish_framing(type);
}

void bora_lay_out(struct bora_model_type *type)
{
    switch (type->kind) {
    case BORA_KIND_STRING:
    case BORA_KIND_WSTRING:
        lay_out_string(type);
        break;
    case BORA_KIND_ALIAS:
        type->layout = type->element->layout;
        type->layout.depth++;
        break;
    case BORA_KIND_SEQUENCE:
        lay_out_sequence(type);
        break;
    case BORA_KIND_ARRAY:
        lay_out_array(type);
        break;
    case BORA_KIND_STRUCT:
        lay_out_struct(type);
        break;
    case BORA_KIND_UNION:
        lay_out_union(type);
        break;
    default:
        lay_out_scalar(type);
    }
    struct bora_layout *layout = &type->layout;
    for (int v = 0; v < 2; v++)
        layout->fixed_size[v] = layout->plain || bora_is_scalar(bora_resolve(type)) ||
                                layout->wire[v].from[0] == 0 || (v == 0 && layout->always_valid);
}
