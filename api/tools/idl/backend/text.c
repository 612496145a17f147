/* Pieces of text that all generated functions use: local names, loops, switches and templates. */
#include "api/tools/idl/backend/generator.h"

#include <inttypes.h>
#include <string.h>

const char *bora_gen_local(struct bora_generator *g, const char *stem)
{
    const char *name;
    do
        name = bora_gen_format(g, "%s%u", stem, ++g->locals);
    while (g->language->is_taken && g->language->is_taken(g, name));
    return name;
}

const char *bora_gen_index_loop(struct bora_generator *g, const char *array, const char *count)
{
    const char *index = bora_gen_local(g, "i");
    bora_gen_line(g, "for (uint32_t %s = 0; %s < %s; %s++) {", index, index, count, index);
    return array ? bora_gen_format(g, "%s[%s]", array, index) : NULL;
}

const char *bora_gen_loop(struct bora_generator *g, const struct bora_model_type *collection,
                          const char *value, const char *length, unsigned *braces)
{
    if (collection->kind == BORA_KIND_SEQUENCE) {
        *braces = 1;
        return value ? g->language->loop(g, value, length) : bora_gen_index_loop(g, NULL, length);
    }
    *braces = 0;
    for (; collection->kind == BORA_KIND_ARRAY; collection = bora_resolve(collection->element)) {
        for (size_t i = 0; i < collection->dimension_count; i++, ++*braces)
            value = bora_gen_index_loop(g, value,
                                        bora_gen_format(g, "%" PRIu32, collection->dimensions[i]));
    }
    return value;
}

void bora_gen_close(struct bora_generator *g, unsigned braces)
{
    while (braces--)
        bora_gen_line(g, "}");
}

void bora_gen_switch(struct bora_generator *g, const struct bora_model_type *type,
                     const char *discriminator, bora_gen_member_writer *branch)
{
    bool is_bool = bora_resolve(type->element)->kind == BORA_KIND_BOOL;
    bool has_default = false;
    bora_gen_line(g, "switch (%s%s) {", is_bool ? "(int)" : "", discriminator);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        for (size_t j = 0; j < member->label_count; j++)
            bora_gen_line(g, "case %s:", bora_gen_literal(g, type->element, member->labels[j]));
        if (member->is_default)
            bora_gen_line(g, "default:");
        has_default |= member->is_default;
        bora_gen_line(g, "{");
        branch(g, type, member);
        bora_gen_line(g, "break;\n}");
    }
    if (!has_default)
        bora_gen_line(g, "default:\nbreak;");
    bora_gen_line(g, "}");
}

void bora_gen_descend(struct bora_generator *g, const struct bora_model_type *type,
                      const char *cursor)
{
    if (type->layout.refers_forward)
        bora_gen_try(g, "++%s->depth <= BORA_CDR_MAX_DEPTH", cursor);
}

void bora_gen_ascend(struct bora_generator *g, const struct bora_model_type *type,
                     const char *cursor)
{
    if (type->layout.refers_forward)
        bora_gen_line(g, "%s->depth--;", cursor);
    bora_gen_line(g, "return true;");
}

/* Passes the '$' at `*at` and any suffix, and gives the name that they stand for. */
static const char *expand(struct bora_generator *g, const struct bora_model_type *type,
                          const char **at)
{
    if (*++*at != '_')
        return g->language->type_name(g, type);
    size_t length = strspn(++*at, "_abcdefghijklmnopqrstuvwxyz0123456789");
    *at += length;
    return g->language->derive(g, type, bora_model_copy(g->model, *at - length, length));
}

void bora_gen_template(struct bora_generator *g, const struct bora_model_type *type,
                       const char *lines)
{
    size_t size = strlen(lines) + 1;
    for (const char *at = lines; (at = strchr(at, '$'));)
        size += strlen(expand(g, type, &at));
    char *text = bora_model_allocate(g->model, size);
    for (char *to = text; *lines;) {
        if (*lines == '$')
            to = stpcpy(to, expand(g, type, &lines));
        else
            *to++ = *lines++;
    }
    bora_gen_line(g, "%s", text);
}

const char *bora_gen_literal(struct bora_generator *g, const struct bora_model_type *type,
                             struct bora_value value)
{
    type = bora_resolve(type);
    if (type->kind == BORA_KIND_ENUM)
        return g->language->enumerator(g, type, bora_find_literal(type, (int32_t)value.integer));
    return bora_code_literal(g->model, type, value);
}

const char *bora_gen_bound(struct bora_generator *g, const struct bora_model_type *type)
{
    return type->bound ? bora_gen_format(g, "%" PRIu32, type->bound) : "BORA_CDR_UNBOUNDED";
}

const char *bora_gen_field(struct bora_generator *g, const struct bora_model_type *owner,
                           const struct bora_member *member)
{
    return bora_gen_format(g, "sample->%s", g->language->path(g, owner, member));
}

const char *bora_gen_address(struct bora_generator *g, const char *value)
{
    if (!value)
        return "NULL";
    size_t length = strlen(value);
    if (value[0] == '(' && value[length - 1] == ')')
        return bora_model_copy(g->model, value + strlen("(*"), length - strlen("(*)"));
    return bora_gen_format(g, "&%s", value);
}

/* Bits that have no name get one, so that an initialiser zeroes them. */
static void write_unused_bits(struct bora_generator *g, size_t size, unsigned from, size_t to)
{
    if (from < to)
        bora_gen_line(g, "uint%zu_t _unused%u : %zu;", size, from, to - from);
}

/* GCC and Clang pack bit-fields of one size from the lowest bit up, as they are on the wire. */
void bora_gen_bit_fields(struct bora_generator *g, const struct bora_model_type *type,
                         const char *(*name_of)(struct bora_generator *g,
                                                const struct bora_model_type *type,
                                                const char *name))
{
    size_t size = 8 * type->width;
    unsigned used = 0;
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        write_unused_bits(g, size, used, field->position);
        bora_gen_line(g, "%sint%zu_t %s : %u;", bora_is_signed_kind(field->holder) ? "" : "u", size,
                      name_of(g, type, field->name), field->bits);
        used = field->position + field->bits;
    }
    write_unused_bits(g, size, used, size);
}
