/* How C keeps values: the expressions that reach them, and code that allocates and frees them. */
#include <inttypes.h>

#include "api/tools/idl/c/scope.h"
#include "api/types/model/layout.h"

static const char *enumerator(struct bora_generator *g, const struct bora_model_type *type,
                              const struct bora_literal *literal)
{
    (void)type;
    return bora_c_name(g, literal->scoped_name);
}

static const char *declare(struct bora_generator *g, const struct bora_model_type *type,
                           const char *name)
{
    return bora_c_declare(g, type, name, false);
}

static const char *value_of(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *field = bora_gen_field(g, owner, member);
    return bora_is_indirect(member) ? bora_gen_format(g, "(*%s)", field) : field;
}

static const char *pointer_of(struct bora_generator *g, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    return member->optional || bora_is_indirect(member) ? bora_gen_field(g, owner, member) : NULL;
}

static const char *length_of(struct bora_generator *g, const char *sequence)
{
    return bora_gen_format(g, "%s._length", sequence);
}

static const char *buffer_of(struct bora_generator *g, const struct bora_model_type *type,
                             const char *value)
{
    return type->kind == BORA_KIND_ARRAY ? value : bora_gen_format(g, "%s._buffer", value);
}

static const char *loop(struct bora_generator *g, const char *sequence, const char *length)
{
    return bora_gen_index_loop(g, bora_gen_format(g, "%s._buffer", sequence), length);
}

static const char *open_sequence(struct bora_generator *g, const struct bora_model_type *type,
                                 const char **value)
{
    bora_gen_try(g, "bora_cdr_get_sequence(in, %s, %s, %" PRIu64 ", sizeof *%s._buffer)",
                 bora_gen_address(g, *value), bora_gen_bound(g, type),
                 type->element->layout.min_wire_size, *value);
    return length_of(g, *value);
}

static void free_value(struct bora_generator *g, const struct bora_model_type *type,
                       const char *value)
{
    type = bora_resolve(type);
    const char *address = bora_gen_address(g, value);
    if (!type->layout.heap)
        return;
    if (bora_is_string(type)) {
        bora_gen_line(g, "bora_cdr_free(%s);", address);
        return;
    }
    if (bora_is_aggregate(type)) {
        bora_gen_line(g, "%s(%s);", bora_gen_call(g, BORA_GEN_FREE, type), address);
        return;
    }
    const char *held = bora_gen_format(g, "bora_cdr_held(%s)", address);
    const struct bora_model_type *element = bora_element_of(type);
    if (element->layout.heap) {
        unsigned braces;
        free_value(g, element, bora_gen_loop(g, type, value, held, &braces));
        bora_gen_close(g, braces);
    }
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_gen_line(g, "bora_cdr_free_sequence(%s);", address);
}

static void free_member(struct bora_generator *g, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const char *field = bora_gen_field(g, owner, member);
    bool guarded = bora_is_indirect(member) && member->type->layout.heap;
    if (guarded)
        bora_gen_line(g, "if (%s) {", field);
    free_value(g, member->type, value_of(g, owner, member));
    bora_gen_close(g, guarded);
    if (bora_is_indirect(member))
        bora_gen_line(g, "bora_cdr_free(&%s);", field);
}

static void free_sample(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_UNION) {
        bora_gen_switch(g, type, "sample->_d", free_member);
        return;
    }
    for (size_t i = 0; i < type->member_count; i++)
        free_member(g, type, &type->members[i]);
}

static void assign(struct bora_generator *g, const struct bora_model_type *type, const char *value,
                   struct bora_value to)
{
    type = bora_resolve(type);
    const char *literal = bora_gen_literal(g, type, to);
    if (!bora_is_string(type))
        bora_gen_line(g, "%s = %s;", value, literal);
    else if (type->bound)
        bora_gen_line(g, "memset(%s, 0, %zu);\nmemcpy(%s, %s, sizeof %s);", value,
                      type->layout.size, value, literal, literal);
    else
        bora_gen_try(g, "bora_cdr_allocated(in, bora_cdr_assign(NULL, &%s, %s, sizeof %s))", value,
                     literal, literal);
}

static void resize(struct bora_generator *g, const char *value, size_t length)
{
    bora_gen_try(g, "bora_cdr_resize(in, %s, %zu, sizeof *%s._buffer)", bora_gen_address(g, value),
                 length, value);
}

static void allocate_member(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *field = bora_gen_field(g, owner, member);
    if (bora_is_indirect(member))
        bora_gen_try(g, "bora_cdr_allocated(in, bora_cdr_allocate(NULL, &%s, sizeof *%s))", field,
                     field);
}

static void assign_defaults(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *value = value_of(g, owner, member);
    const struct bora_model_type *type = bora_resolve(member->type);
    if (!bora_is_collection(type)) {
        assign(g, type, value, member->defaults[0]);
        return;
    }
    if (type->kind == BORA_KIND_SEQUENCE) {
        resize(g, value, member->default_count);
        value = bora_gen_format(g, "%s._buffer", value);
    }
    for (size_t i = 0; i < member->default_count; i++)
        assign(g, type->element, bora_gen_format(g, "%s[%zu]", value, i), member->defaults[i]);
}

static void zero_padding(struct bora_generator *g, const struct bora_model_type *type)
{
    size_t end = 0;
    for (size_t i = 0; i <= type->member_count; i++) {
        size_t start = i < type->member_count ? type->members[i].offset : type->layout.size;
        if (start > end)
            bora_gen_line(g, "memset((char *)sample + %zu, 0, %zu); /* padding */", end,
                          start - end);
        if (i < type->member_count)
            end = start + bora_member_size(&type->members[i]);
    }
}

static bool clear(struct bora_generator *g, const struct bora_model_type *type, const char *value)
{
    if (type->layout.zero_default)
        bora_gen_line(g, "memset(%s, 0, %zu);", bora_gen_address(g, value), type->layout.size);
    else if (type->kind == BORA_KIND_SEQUENCE)
        resize(g, value, 0);
    return type->layout.zero_default || type->kind == BORA_KIND_SEQUENCE;
}

static void select_member(struct bora_generator *g, const struct bora_model_type *type,
                          const char *discriminator, bool keep)
{
    keep &= type->layout.heap;
    if (keep)
        bora_gen_line(g, "if (sample->_d != %s) {", discriminator);
    if (type->layout.heap)
        bora_gen_line(g, "%s(sample);", bora_gen_call(g, BORA_GEN_FREE, type));
    bora_gen_line(g, "memset(sample, 0, sizeof *sample);\nsample->_d = %s;", discriminator);
    bora_gen_close(g, keep);
}

const struct bora_language bora_c_language = {
    .header_extension = "h",
    .discriminator = "sample->_d",
    .enum_cast = "",
    .constant = "static const",
    .descriptor = "const",
    .buffer_may_be_null = true,
    .type_name = bora_c_type_name,
    .derive = bora_c_derive,
    .function_name = bora_c_function_name,
    .is_taken = bora_c_is_taken,
    .enumerator = enumerator,
    .declare = declare,
    .path = bora_c_path,
    .value = value_of,
    .pointer = pointer_of,
    .length = length_of,
    .buffer = buffer_of,
    .loop = loop,
    .open_sequence = open_sequence,
    .select = select_member,
    .allocate_member = allocate_member,
    .remove_member = free_member,
    .assign_defaults = assign_defaults,
    .assign = assign,
    .clear = clear,
    .zero_padding = zero_padding,
    .free = free_sample,
};
