/* What a header has besides its types: its name, its includes, and what is left out of it. */
#include <string.h>

#include "api/tools/idl/c/scope.h"

static enum bora_c_use use_of_header(struct bora_c *c, const struct bora_model_file *file)
{
    return bora_c_use_of(bora_c_format(c, "%s.h", file->stem));
}

void bora_c_check_stems(struct bora_c *c)
{
    struct bora_table stems = {0};
    for (struct bora_model_file *file = bora_idl_of(c->model)->files; file; file = file->next) {
        struct bora_location where = {file, 1, 1};
        for (const char *at = file->stem; *at; at++) {
            /* Two question marks could start a trigraph. */
            if ((unsigned char)*at < ' ' || *at == '"' || *at == '\\' ||
                (*at == '?' && at[1] == '?'))
                bora_model_fail(c->model, where, "C cannot #include a file with this name");
        }
        if (use_of_header(c, file) == BORA_C_NEEDED_HEADER)
            bora_model_fail(
                c->model, where,
                "its header would hide the <%s.h> that it needs; rename the file, or put it in "
                "a directory below one named with -I",
                file->stem);
        void **other = bora_table_slot(c->model, &stems, file->stem);
        if (*other)
            bora_model_fail(c->model, where,
                            "this and %s would both become %s.h; name a directory above both "
                            "with -I",
                            ((struct bora_model_file *)*other)->path, file->stem);
        *other = file;
    }
}

/* Other headers can reach this one while something that the types need is half read: Bora's own
 * headers, <stdint.h>, or one that has not yet got past <features.h>. The types then wait for the
 * next time that it is included. */
static void stand_in_for_system_header(struct bora_c *c)
{
    char *guard = bora_c_format(c, "_bora_has_%s", c->file->stem);
    for (char *at = guard; (at = strpbrk(at, "/-.+"));)
        *at = '_';
    bora_c_line(c,
                "/* This hides the system's header of the same name, so it gives that too. */\n"
                "#pragma GCC system_header\n"
                "#if defined(%s) || defined(BORA_READING_SYSTEM_HEADERS) || \\\n"
                "    (defined(_STDINT_H) && !defined(INT8_MAX)) || \\\n"
                "    (!defined(_FEATURES_H) && (defined(_ASSERT_H) || defined(_ERRNO_H) || \\\n"
                "                               defined(_STRING_H) || defined(_SYS_CDEFS_H)))\n"
                "#include_next <%s.h>\n"
                "#else\n"
                "#define %s\n"
                "#include_next <%s.h>",
                guard, c->file->stem, guard, c->file->stem);
}

void bora_c_open_header(struct bora_c *c)
{
    if (use_of_header(c, c->file) == BORA_C_HEADER)
        stand_in_for_system_header(c);
    else
        bora_c_line(c, "#pragma once");
    bora_c_line(c, "\n#include <bora/typed.h>\n");
    for (const struct bora_model_include *i = c->file->includes; i; i = i->next) {
        /* Quotes would prefer a file of that name in this header's own directory. */
        bool is_above = strchr(c->file->stem, '/') && !strpbrk(i->file->stem, "/>");
        bora_c_line(c, is_above ? "#include <%s.h>%s" : "#include \"%s.h\"%s", i->file->stem,
                    i->next ? "" : "\n");
    }
    bora_c_line(c, "BORA_BEGIN_DECLS\n");
}

static void write_omission(struct bora_c *c, const struct bora_declaration *d)
{
    const char *text = bora_c_format(c, "bora-idl left out %s: %s", d->name, d->type->omitted);
    const char *cause = bora_code_string(c->model, text);
    bora_c_line(c, "typedef struct _bora_left_out %s BORA_LEFT_OUT(%s);", bora_c_name(c, d->name),
                cause);
    bora_c_line(c, "extern const bora_type %s BORA_LEFT_OUT(%s);\n",
                bora_c_derive(c, d->type, "type"), cause);
}

void bora_c_close_header(struct bora_c *c)
{
    for (const struct bora_declaration *d = bora_idl_omissions(c->model); d; d = d->next) {
        if (d->where.file == c->file)
            write_omission(c, d);
    }
    bora_c_line(c, "BORA_END_DECLS");
    if (use_of_header(c, c->file) == BORA_C_HEADER)
        bora_c_line(c, "#endif");
}
