/* The functions that write and read a payload of only keys, which is what a dispose carries. It is
 * the type with its other members left out, or else flat: see bora_type.flatten_key. */
#include "api/tools/idl/c/serialiser.h"

static void write_keys(struct bora_c *c, const struct bora_model_type *type,
                       bora_c_member_writer *write)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (bora_is_in_key(type, &type->members[i]))
            bora_c_put_framed(c, type, &type->members[i], write);
    }
}

static void put_member(struct bora_c *c, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    const char *field = bora_c_field(c, owner, member);
    if (type->kind == BORA_KIND_STRUCT)
        bora_c_try(c, "%s(out, &%s)", bora_c_call(c, BORA_C_PUT_KEY, type), field);
    else
        bora_c_put_value(c, type, field);
}

static void put_keys(struct bora_c *c, const struct bora_model_type *type)
{
    write_keys(c, type, put_member);
}

void bora_c_put_key(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_put_aggregate(c, type, put_keys);
    bora_c_line(c, "return true;");
}

static void copy_collection(struct bora_c *c, const struct bora_model_type *type)
{
    if (bora_is_delimited(type))
        bora_c_try(c, "!in->xcdr2 || bora_cdr_skip(in, 4, 4)");
    const char *start = bora_c_put_open(c, bora_is_delimited(type));
    struct bora_c_contents contents = bora_c_contents(c, type, NULL, "");
    size_t width = contents.element->width;
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_c_try(c, "bora_cdr_copy_counted(out, in, %zu, 1)", width);
    else
        bora_c_try(c, "bora_cdr_copy_numbers(out, in, %zu, %s)", width, contents.count);
    bora_c_put_close(c, start);
}

static void copy_member(struct bora_c *c, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    bora_c_seek(c, owner, member);
    if (type->kind == BORA_KIND_STRUCT)
        bora_c_try(c, "%s(out, in, flat)", bora_c_call(c, BORA_C_COPY_KEY, type));
    else if (bora_is_string(type))
        bora_c_try(c, "bora_cdr_copy_counted(out, in, %zu, %d)", type->width,
                   type->width == 2 ? 2 : 1);
    else if (bora_is_collection(type))
        copy_collection(c, type);
    else
        bora_c_try(c, "bora_cdr_copy_numbers(out, in, %zu, 1)", type->width);
}

static void copy_keys(struct bora_c *c, const struct bora_model_type *type)
{
    write_keys(c, type, copy_member);
}

void bora_c_copy_key(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_find_keys(c, type);
    if (type->flat_key) {
        bora_c_line(c, "(void)flat;");
    } else {
        bora_c_line(c, "if (flat) {");
        for (size_t i = 0; i < type->key_count; i++)
            copy_member(c, type, &type->members[type->key_order[i]]);
        bora_c_line(c, "return true;\n}");
    }
    bora_c_put_aggregate(c, type, copy_keys);
    bora_c_line(c, "return true;");
}

void bora_c_get_key(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_find_keys(c, type);
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        const struct bora_model_type *part = bora_resolve(member->type);
        const char *field = bora_c_field(c, type, member);
        bora_c_seek(c, type, member);
        if (part->kind == BORA_KIND_STRUCT)
            bora_c_try(c, "%s(in, &%s)", bora_c_call(c, BORA_C_GET_KEY, part), field);
        else
            bora_c_read_value(c, part, field);
    }
    bora_c_line(c, "return true;");
}
