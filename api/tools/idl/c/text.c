/* Pieces of C that all generated functions use: local names, loops, switches and templates. */
#include "api/tools/idl/c/scope.h"

#include <inttypes.h>
#include <string.h>

const char *bora_c_local(struct bora_c *c, const char *stem)
{
    const char *name;
    do
        name = bora_c_format(c, "%s%u", stem, ++c->locals);
    while (bora_c_is_taken(c, name));
    return name;
}

static const char *open_loop(struct bora_c *c, const char *array, const char *count)
{
    const char *index = bora_c_local(c, "i");
    bora_c_line(c, "for (uint32_t %s = 0; %s < %s; %s++) {", index, index, count, index);
    return array ? bora_c_format(c, "%s[%s]", array, index) : NULL;
}

const char *bora_c_loop(struct bora_c *c, const struct bora_model_type *collection,
                        const char *value, const char *length, unsigned *braces)
{
    if (collection->kind == BORA_KIND_SEQUENCE) {
        *braces = 1;
        return open_loop(c, value ? bora_c_format(c, "%s._buffer", value) : NULL, length);
    }
    *braces = 0;
    for (; collection->kind == BORA_KIND_ARRAY; collection = bora_resolve(collection->element)) {
        for (size_t i = 0; i < collection->dimension_count; i++, ++*braces)
            value = open_loop(c, value, bora_c_format(c, "%" PRIu32, collection->dimensions[i]));
    }
    return value;
}

void bora_c_close(struct bora_c *c, unsigned braces)
{
    while (braces--)
        bora_c_line(c, "}");
}

void bora_c_switch(struct bora_c *c, const struct bora_model_type *type, const char *discriminator,
                   void (*branch)(struct bora_c *, const struct bora_model_type *,
                                  const struct bora_member *))
{
    bool is_bool = bora_resolve(type->element)->kind == BORA_KIND_BOOL;
    bool has_default = false;
    bora_c_line(c, "switch (%s%s) {", is_bool ? "(int)" : "", discriminator);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        for (size_t j = 0; j < member->label_count; j++)
            bora_c_line(c, "case %s:", bora_c_literal(c, type->element, member->labels[j]));
        if (member->is_default)
            bora_c_line(c, "default:");
        has_default |= member->is_default;
        bora_c_line(c, "{");
        branch(c, type, member);
        bora_c_line(c, "break;\n}");
    }
    if (!has_default)
        bora_c_line(c, "default:\nbreak;");
    bora_c_line(c, "}");
}

void bora_c_descend(struct bora_c *c, const struct bora_model_type *type, const char *cursor)
{
    if (type->layout.refers_forward)
        bora_c_try(c, "++%s->depth <= BORA_CDR_MAX_DEPTH", cursor);
}

void bora_c_ascend(struct bora_c *c, const struct bora_model_type *type, const char *cursor)
{
    if (type->layout.refers_forward)
        bora_c_line(c, "%s->depth--;", cursor);
    bora_c_line(c, "return true;");
}

/* Passes the '$' at `*at` and any suffix, and gives the name that they stand for. */
static const char *expand(struct bora_c *c, const struct bora_model_type *type, const char **at)
{
    if (*++*at != '_')
        return bora_c_type_name(c, type);
    size_t length = strspn(++*at, "_abcdefghijklmnopqrstuvwxyz0123456789");
    *at += length;
    return bora_c_derive(c, type, bora_model_copy(c->model, *at - length, length));
}

void bora_c_template(struct bora_c *c, const struct bora_model_type *type, const char *lines)
{
    size_t size = strlen(lines) + 1;
    for (const char *at = lines; (at = strchr(at, '$'));)
        size += strlen(expand(c, type, &at));
    char *text = bora_model_allocate(c->model, size);
    for (char *to = text; *lines;) {
        if (*lines == '$')
            to = stpcpy(to, expand(c, type, &lines));
        else
            *to++ = *lines++;
    }
    bora_c_line(c, "%s", text);
}
