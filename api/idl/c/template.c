#include "api/idl/c/template.h"

#include <string.h>

void bora_c_template(struct bora_c *c, const struct bora_model_type *type, const char *lines)
{
    const char *name = bora_c_type_name(c, type);
    size_t size = 1;
    for (const char *from = lines; *from; from++)
        size += *from == '$' ? strlen(name) : 1;
    char *text = bora_model_allocate(c->model, size);
    for (char *to = text; *lines; lines++) {
        if (*lines != '$') {
            *to++ = *lines;
            continue;
        }
        to = stpcpy(to, name);
        size_t suffix = strspn(lines + 1, "_abcdefghijklmnopqrstuvwxyz");
        if (suffix)
            bora_c_claim(c, bora_c_format(c, "%s%.*s", name, (int)suffix, lines + 1), type->name,
                         type->where);
    }
    bora_c_line(c, "%s", text);
}
