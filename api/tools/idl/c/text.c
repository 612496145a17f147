/* Lines of C, and the control structures that every job uses. */
#include "api/tools/idl/c/scope.h"

#include <inttypes.h>
#include <string.h>

#define INDENT 4

/* Room for `length` more bytes and a terminator. */
static char *room(struct bora_c *c, size_t length)
{
    struct bora_c_text *text = c->text;
    if (length >= text->capacity - text->length) {
        text->capacity = 2 * (text->length + length) + 1;
        char *bytes = bora_model_allocate(c->model, text->capacity);
        text->bytes = text->length ? memcpy(bytes, text->bytes, text->length) : bytes;
    }
    return text->bytes + text->length;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void put_line(struct bora_c *c, const char *line, size_t length)
{
    c->indent -= *line == '}';
    bool is_label = starts_with(line, "case ") || starts_with(line, "default:");
    size_t margin = length && *line != '#' ? INDENT * (c->indent - is_label) : 0;
    char *to = room(c, margin + length + 1);
    memset(to, ' ', margin);
    memcpy(to + margin, line, length);
    to[margin + length] = '\n';
    c->text->length += margin + length + 1;
    c->indent += length && line[length - 1] == '{';
}

void bora_c_line(struct bora_c *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = bora_model_vformat(c->model, format, arguments);
    va_end(arguments);
    for (char *end;; line = end + 1) {
        end = strchrnul(line, '\n');
        put_line(c, line, (size_t)(end - line));
        if (!*end)
            break;
    }
}

void bora_c_blank(struct bora_c *c)
{
    put_line(c, "", 0);
}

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
