/* The functions that write and read a payload of only keys, which is what a dispose carries. It is
 * the type with its other members left out, or else flat: see bora_type.flatten_key. */
#include "api/tools/idl/backend/serialiser.h"

static void write_keys(struct bora_generator *g, const struct bora_model_type *type,
                       bora_gen_member_writer *write)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (bora_is_in_key(type, &type->members[i]))
            bora_gen_put_framed(g, type, &type->members[i], write);
    }
}

static void put_member(struct bora_generator *g, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    const char *field = bora_gen_field(g, owner, member);
    if (g->language->check_key)
        g->language->check_key(g, type, field);
    if (type->kind == BORA_KIND_STRUCT)
        bora_gen_try(g, "%s(out, &%s)", bora_gen_call(g, BORA_GEN_PUT_KEY, type), field);
    else
        bora_gen_put_value(g, type, field);
}

static void put_keys(struct bora_generator *g, const struct bora_model_type *type)
{
    write_keys(g, type, put_member);
}

void bora_gen_put_key(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_put_aggregate(g, type, put_keys);
    bora_gen_line(g, "return true;");
}

static void copy_collection(struct bora_generator *g, const struct bora_model_type *type)
{
    if (bora_is_delimited(type))
        bora_gen_try(g, "!in->xcdr2 || bora_cdr_skip(in, 4, 4)");
    const char *start = bora_gen_put_open(g, bora_is_delimited(type));
    struct bora_gen_contents contents = bora_gen_contents(g, type, NULL, "");
    size_t width = contents.element->width;
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_gen_try(g, "bora_cdr_copy_counted(out, in, %zu, 1)", width);
    else
        bora_gen_try(g, "bora_cdr_copy_numbers(out, in, %zu, %s)", width, contents.count);
    bora_gen_put_close(g, start);
}

static void copy_member(struct bora_generator *g, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    bora_gen_seek(g, owner, member);
    if (type->kind == BORA_KIND_STRUCT)
        bora_gen_try(g, "%s(out, in, flat)", bora_gen_call(g, BORA_GEN_COPY_KEY, type));
    else if (bora_is_string(type))
        bora_gen_try(g, "bora_cdr_copy_counted(out, in, %zu, %d)", type->width,
                     type->width == 2 ? 2 : 1);
    else if (bora_is_collection(type))
        copy_collection(g, type);
    else
        bora_gen_try(g, "bora_cdr_copy_numbers(out, in, %zu, 1)", type->width);
}

static void copy_keys(struct bora_generator *g, const struct bora_model_type *type)
{
    write_keys(g, type, copy_member);
}

void bora_gen_copy_key(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_find_keys(g, type);
    if (type->flat_key) {
        bora_gen_line(g, "(void)flat;");
    } else {
        bora_gen_line(g, "if (flat) {");
        for (size_t i = 0; i < type->key_count; i++)
            copy_member(g, type, &type->members[type->key_order[i]]);
        bora_gen_line(g, "return true;\n}");
    }
    bora_gen_put_aggregate(g, type, copy_keys);
    bora_gen_line(g, "return true;");
}

void bora_gen_get_key(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_find_keys(g, type);
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        const struct bora_model_type *part = bora_resolve(member->type);
        const char *field = bora_gen_field(g, type, member);
        bora_gen_seek(g, type, member);
        if (part->kind == BORA_KIND_STRUCT)
            bora_gen_try(g, "%s(in, &%s)", bora_gen_call(g, BORA_GEN_GET_KEY, part), field);
        else
            bora_gen_read_value(g, part, field);
    }
    bora_gen_line(g, "return true;");
}
