#include "api/tools/idl/c/template.h"

#include <string.h>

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
