/* The functions that give a sample its default value and free what it holds. */
#include "api/tools/idl/c/serialiser.h"

#include "api/types/model/layout.h"

static void free_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    type = bora_resolve(type);
    const char *address = bora_c_address(c, value);
    if (!type->layout.heap)
        return;
    if (bora_is_string(type)) {
        bora_c_line(c, "bora_cdr_free(%s);", address);
        return;
    }
    if (bora_is_aggregate(type)) {
        bora_c_line(c, "%s(%s);", bora_c_call(c, BORA_C_FREE, type), address);
        return;
    }
    const char *held = bora_c_format(c, "bora_cdr_held(%s)", address);
    const struct bora_model_type *element = bora_c_contents(c, type, value, held).element;
    if (element->layout.heap) {
        unsigned braces;
        free_value(c, element, bora_c_loop(c, type, value, held, &braces));
        bora_c_close(c, braces);
    }
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_c_line(c, "bora_cdr_free_sequence(%s);", address);
}

static void free_member(struct bora_c *c, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const char *field = bora_c_field(c, owner, member);
    bool guarded = bora_is_indirect(member) && member->type->layout.heap;
    if (guarded)
        bora_c_line(c, "if (%s) {", field);
    free_value(c, member->type, bora_c_value(c, owner, member));
    bora_c_close(c, guarded);
    if (bora_is_indirect(member))
        bora_c_line(c, "bora_cdr_free(&%s);", field);
}

void bora_c_free(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_UNION) {
        bora_c_switch(c, type, "sample->_d", free_member);
        return;
    }
    for (size_t i = 0; i < type->member_count; i++)
        free_member(c, type, &type->members[i]);
}

static void assign(struct bora_c *c, const struct bora_model_type *type, const char *value,
                   struct bora_value to)
{
    type = bora_resolve(type);
    const char *literal = bora_c_literal(c, type, to);
    if (!bora_is_string(type))
        bora_c_line(c, "%s = %s;", value, literal);
    else if (type->bound)
        bora_c_line(c, "memset(%s, 0, %zu);\nmemcpy(%s, %s, sizeof %s);", value, type->layout.size,
                    value, literal, literal);
    else
        bora_c_try(c, "bora_cdr_allocated(in, bora_cdr_assign(NULL, &%s, %s, sizeof %s))", value,
                   literal, literal);
}

static void resize(struct bora_c *c, const char *value, size_t length)
{
    bora_c_try(c, "bora_cdr_resize(in, %s, %zu, sizeof *%s._buffer)", bora_c_address(c, value),
               length, value);
}

static void reset_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    type = bora_resolve(type);
    if (type->width && type->kind != BORA_KIND_BITSET) {
        assign(c, type, value, (struct bora_value){.integer = type->default_literal});
    } else if (type->layout.zero_default) {
        bora_c_line(c, "memset(%s, 0, %zu);", bora_c_address(c, value), type->layout.size);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        resize(c, value, 0);
    } else if (type->kind == BORA_KIND_ARRAY) {
        unsigned braces;
        reset_value(c, bora_flatten(type, NULL), bora_c_loop(c, type, value, NULL, &braces));
        bora_c_close(c, braces);
    } else {
        bora_c_try(c, "%s(in, %s)", bora_c_call(c, BORA_C_RESET, type), bora_c_address(c, value));
    }
}

void bora_c_allocate_member(struct bora_c *c, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *field = bora_c_field(c, owner, member);
    if (bora_is_indirect(member))
        bora_c_try(c, "bora_cdr_allocated(in, bora_cdr_allocate(NULL, &%s, sizeof *%s))", field,
                   field);
}

static void assign_defaults(struct bora_c *c, const struct bora_member *member, const char *value)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (!bora_is_collection(type)) {
        assign(c, type, value, member->defaults[0]);
        return;
    }
    if (type->kind == BORA_KIND_SEQUENCE) {
        resize(c, value, member->default_count);
        value = bora_c_format(c, "%s._buffer", value);
    }
    for (size_t i = 0; i < member->default_count; i++)
        assign(c, type->element, bora_c_format(c, "%s[%zu]", value, i), member->defaults[i]);
}

void bora_c_reset_member(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member)
{
    if (member->optional) {
        free_member(c, owner, member);
        return;
    }
    /* A default that contains itself has no end. */
    bool may_recurse = member->external && owner->layout.refers_forward;
    if (may_recurse)
        bora_c_descend(c, owner, "in");
    bora_c_allocate_member(c, owner, member);
    if (member->defaults)
        assign_defaults(c, member, bora_c_value(c, owner, member));
    else
        reset_value(c, member->type, bora_c_value(c, owner, member));
    if (may_recurse)
        bora_c_line(c, "in->depth--;");
}

void bora_c_zero_padding(struct bora_c *c, const struct bora_model_type *type)
{
    size_t end = 0;
    for (size_t i = 0; i <= type->member_count; i++) {
        size_t start = i < type->member_count ? type->members[i].offset : type->layout.size;
        if (start > end)
            bora_c_line(c, "memset((char *)sample + %zu, 0, %zu); /* padding */", end, start - end);
        if (i < type->member_count)
            end = start + bora_member_size(&type->members[i]);
    }
}

void bora_c_clear_union(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->layout.heap)
        bora_c_line(c, "%s(sample);", bora_c_call(c, BORA_C_FREE, type));
    bora_c_line(c, "memset(sample, 0, sizeof *sample);");
}

void bora_c_reset(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_line(c, "(void)in;");
    if (type->kind == BORA_KIND_UNION) {
        bora_c_clear_union(c, type);
        reset_value(c, type->element, "sample->_d");
        const struct bora_member *member =
            bora_select(type, bora_resolve(type->element)->default_literal);
        if (member)
            bora_c_reset_member(c, type, member);
    } else {
        bora_c_zero_padding(c, type);
        for (size_t i = 0; i < type->member_count; i++)
            bora_c_reset_member(c, type, &type->members[i]);
    }
    bora_c_line(c, "return true;");
}
