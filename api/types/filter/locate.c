#include "api/types/filter/locate.h"

enum presence {
    PRESENT,
    DEFAULTED,
    MISSING, /* or malformed */
};

static bool skip_value(bora_cdr_reader *in, const struct bora_model_type *type);

static bool is_scalar(const struct bora_model_type *type)
{
    return type->width && !bora_is_string(type);
}

bool bora_filter_is_fixed(const struct bora_model_type *resolved)
{
    return resolved->layout.plain || is_scalar(resolved);
}

static bool read_selection(bora_cdr_reader *in, const struct bora_model_type *type,
                           const struct bora_member **member)
{
    const struct bora_model_type *discriminator = bora_resolve(type->element);
    uint64_t bits = 0;
    bool is_mutable = type->extensibility == BORA_MUTABLE;
    bora_cdr_member header = {0};
    BORA_TRY(!is_mutable || bora_cdr_next_member(in, &header));
    BORA_TRY(bora_read_bits(in, discriminator->width, &bits));
    BORA_TRY(!is_mutable || bora_cdr_close_member(in, &header));
    *member = bora_select(type, bora_as_integer(discriminator, bits));
    return true;
}

/* Each turn of the loop takes at least a byte, so the payload bounds it whatever `count` is. */
static bool skip_elements(bora_cdr_reader *in, const struct bora_model_type *type, uint64_t count)
{
    if (is_scalar(type))
        return bora_cdr_skip_elements(in, type->layout.first_alignment[0], count * type->width);
    if (type->layout.plain)
        return bora_cdr_skip_elements(in, type->layout.alignment, count * type->layout.size);
    for (; count && type->layout.wire[in->xcdr2].from[0]; count--)
        BORA_TRY(skip_value(in, type));
    return true;
}

static bool skip_member(bora_cdr_reader *in, const struct bora_member *member)
{
    bool present = true;
    bora_cdr_member header = {0};
    BORA_TRY(!member->optional || bora_cdr_open_optional(in, &header, &present));
    BORA_TRY(!present || skip_value(in, bora_resolve(member->type)));
    return !member->optional || bora_cdr_close_optional(in, &header);
}

/* Of a mutable type. In XCDR1 the headers inside a member move the origin for what follows the
 * type, so its members are entered and not jumped over. */
static bool skip_listed(bora_cdr_reader *in, const struct bora_model_type *type)
{
    const struct bora_member *member = NULL;
    bool is_union = type->kind == BORA_KIND_UNION;
    BORA_TRY(!is_union || read_selection(in, type, &member));
    for (size_t next = 0; bora_cdr_more_members(in); member = NULL) {
        bora_cdr_member header;
        BORA_TRY(bora_cdr_next_member(in, &header));
        if (!is_union)
            member = bora_member_with_id(type, header.id, &next);
        BORA_TRY(!member || skip_value(in, bora_resolve(member->type)));
        in->at = in->end;
        in->end = header.outer_end;
    }
    return true;
}

static bool skip_aggregate(bora_cdr_reader *in, const struct bora_model_type *type)
{
    in->depth += type->layout.refers_forward;
    BORA_TRY(in->depth <= BORA_CDR_MAX_DEPTH);
    if (type->extensibility == BORA_MUTABLE) {
        BORA_TRY(skip_listed(in, type));
    } else if (type->kind == BORA_KIND_UNION) {
        const struct bora_member *member = NULL;
        BORA_TRY(read_selection(in, type, &member) && (!member || skip_member(in, member)));
    } else {
        for (size_t i = 0; i < type->member_count; i++)
            BORA_TRY(skip_member(in, &type->members[i]));
    }
    in->depth -= type->layout.refers_forward;
    return true;
}

static bool skip_value(bora_cdr_reader *in, const struct bora_model_type *type)
{
    const struct bora_extent *extent = &type->layout.wire[in->xcdr2];
    if (bora_filter_is_fixed(type) || extent->from[0] == 0 || (type->layout.rigid && !in->xcdr2))
        return bora_cdr_skip(in, 1, extent->from[(in->at + in->origin) % 8]);
    if (type->kind == BORA_KIND_STRING)
        return bora_cdr_skip_string(in, BORA_CDR_UNBOUNDED);

    uint32_t length = 0;
    if (type->kind == BORA_KIND_WSTRING)
        return bora_cdr_get_uint(in, 4, &length) &&
               bora_cdr_skip(in, 1, type->width == 2 ? length : length * type->width);
    if (in->xcdr2 && bora_has_size_header(type))
        return bora_cdr_get_uint(in, 4, &length) && bora_cdr_skip(in, 1, length);
    if (bora_is_aggregate(type))
        return skip_aggregate(in, type);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_cdr_get_uint(in, 4, &length) &&
               skip_elements(in, bora_resolve(type->element), length);
    uint64_t count;
    const struct bora_model_type *element = bora_flatten(type, &count);
    return skip_elements(in, element, count);
}

static enum presence find_in_order(bora_cdr_reader *in, const bora_cdr_scope *scope,
                                   const struct bora_filter_step *step)
{
    const struct bora_member *member = step->whole->members;
    if (bora_cdr_skip(in, 1, step->fixed[in->xcdr2].from[(in->at + in->origin) % 8]))
        member += step->fixed_count;
    for (; member < step->member; member++) {
        if (bora_was_written(in, scope, member) && !skip_member(in, member))
            return MISSING;
    }
    if (!bora_was_written(in, scope, member))
        return DEFAULTED;
    bool present = true;
    if (member->optional && !bora_cdr_open_optional(in, &(bora_cdr_member){0}, &present))
        return MISSING;
    return present ? PRESENT : MISSING;
}

static enum presence find_by_id(bora_cdr_reader *in, uint32_t id)
{
    while (bora_cdr_more_members(in)) {
        bora_cdr_member member;
        if (!bora_cdr_next_member(in, &member))
            return MISSING;
        if (member.id == id)
            return PRESENT;
        in->at = in->end;
        in->end = member.outer_end;
    }
    return DEFAULTED;
}

static bool find_branch(bora_cdr_reader *in, const struct bora_filter_step *step)
{
    const struct bora_member *selected = NULL;
    BORA_TRY(!step->member ||
             (read_selection(in, step->whole, &selected) && selected == step->member));
    return step->whole->extensibility != BORA_MUTABLE ||
           bora_cdr_next_member(in, &(bora_cdr_member){0});
}

static bool find_element(bora_cdr_reader *in, const struct bora_filter_step *step)
{
    uint32_t length = 0;
    BORA_TRY(step->whole->kind == BORA_KIND_ARRAY ||
             (bora_cdr_get_uint(in, 4, &length) && step->index < length));
    return skip_elements(in, step->part, step->index);
}

/* Leaves the reader at the part, and never goes back out. */
static enum presence take_step(bora_cdr_reader *in, const struct bora_filter_step *step)
{
    bora_cdr_scope scope = {0};
    if (step->delimited && !bora_cdr_open(in, &scope))
        return MISSING;
    if (step->whole->kind == BORA_KIND_STRUCT)
        return step->whole->extensibility == BORA_MUTABLE ? find_by_id(in, step->member->id)
                                                          : find_in_order(in, &scope, step);
    bool found =
        step->whole->kind == BORA_KIND_UNION ? find_branch(in, step) : find_element(in, step);
    return found ? PRESENT : MISSING;
}

static bool give_text(const bora_cdr_reader *in, const struct bora_model_type *type,
                      const uint8_t *bytes, size_t size, struct bora_filter_value *value)
{
    value->kind = BORA_FILTER_TEXT;
    value->text = (struct bora_filter_text){bytes, (uint32_t)size, (uint8_t)type->width, in->swap};
    return true;
}

static bool read_string(bora_cdr_reader *in, const struct bora_model_type *type,
                        struct bora_filter_value *value)
{
    /* It checks the bound, which is what limits the cost of a field that is a pattern. */
    size_t size = 0;
    BORA_TRY(bora_read_text(in, type, &size));
    const uint8_t *bytes = bora_cdr_skipped(in, size);
    bool wide = type->kind == BORA_KIND_WSTRING;
    return give_text(in, type, bytes, wide ? size : strnlen((const char *)bytes, size), value);
}

static bool read_value(bora_cdr_reader *in, const struct bora_filter_step *step,
                       struct bora_filter_value *value)
{
    const struct bora_model_type *type = step->part;
    if (bora_is_string(type))
        return read_string(in, type, value);
    uint64_t bits = 0;
    BORA_TRY(bora_read_bits(in, type->width, &bits));
    if (type->kind == BORA_KIND_CHAR || type->kind == BORA_KIND_WCHAR)
        return give_text(in, type, bora_cdr_skipped(in, type->width), bits ? type->width : 0,
                         value);
    if (bora_is_real(type)) {
        value->kind = BORA_FILTER_REAL;
        value->real = bora_as_real(type, bits);
    } else {
        value->kind = BORA_FILTER_INTEGER;
        value->integer = step->bitfield ? bora_bitfield_value(step->bitfield, bits)
                                        : bora_as_integer(type, bits);
    }
    return true;
}

void bora_filter_locate(const struct bora_filter_field *field, bora_cdr_reader in,
                        struct bora_filter_value *value)
{
    value->kind = BORA_FILTER_MISSING;
    for (size_t i = 0; i < field->count; i++) {
        enum presence presence = take_step(&in, &field->steps[i]);
        if (presence == DEFAULTED)
            *value = field->steps[i].fallback;
        if (presence != PRESENT)
            return;
    }
    read_value(&in, &field->steps[field->count - 1], value);
}
