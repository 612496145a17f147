/* What a header has besides its types: its name, its includes, and what is left out of it. */
#include <string.h>

#include "api/tools/idl/c/scope.h"

static enum bora_c_use use_of_header(struct bora_generator *g, const struct bora_model_file *file)
{
    return bora_c_use_in(&bora_c_reserved, bora_gen_format(g, "%s.h", file->stem));
}

void bora_c_check_stems(struct bora_generator *g)
{
    for (struct bora_model_file *file = bora_idl_of(g->model)->files; file; file = file->next) {
        if (use_of_header(g, file) == BORA_C_NEEDED_HEADER)
            bora_model_fail(
                g->model, (struct bora_location){file, 1, 1},
                "its header would hide the <%s.h> that it needs; rename the file, or put it in "
                "a directory below one named with -I",
                file->stem);
    }
}

/* Other headers can reach this one while something that the types need is half read: Bora's own
 * headers, <stdint.h>, or one that has not yet got past <features.h>. The types then wait for the
 * next time that it is included. */
static void stand_in_for_system_header(struct bora_generator *g)
{
    char *guard = bora_gen_format(g, "_bora_has_%s", g->file->stem);
    for (char *at = guard; (at = strpbrk(at, "/-.+"));)
        *at = '_';
    bora_gen_line(g,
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
                  guard, g->file->stem, guard, g->file->stem);
}

void bora_c_open_header(struct bora_generator *g)
{
    if (use_of_header(g, g->file) == BORA_C_HEADER)
        stand_in_for_system_header(g);
    else
        bora_gen_line(g, "#pragma once");
    bora_gen_line(g, "\n#include <bora/typed.h>\n");
    bora_gen_include_others(g);
    bora_gen_line(g, "BORA_BEGIN_DECLS\n");
}

static void write_omission(struct bora_generator *g, const struct bora_declaration *d)
{
    const char *text = bora_gen_format(g, "bora-idl left out %s: %s", d->name, d->type->omitted);
    const char *cause = bora_code_string(g->model, text);
    bora_gen_line(g, "typedef struct _bora_left_out %s BORA_LEFT_OUT(%s);", bora_c_name(g, d->name),
                  cause);
    bora_gen_line(g, "extern const bora_type %s BORA_LEFT_OUT(%s);\n",
                  bora_c_derive(g, d->type, "type"), cause);
}

void bora_c_close_header(struct bora_generator *g)
{
    for (const struct bora_declaration *d = bora_idl_omissions(g->model); d; d = d->next) {
        if (d->where.file == g->file)
            write_omission(g, d);
    }
    bora_gen_line(g, "BORA_END_DECLS");
    if (use_of_header(g, g->file) == BORA_C_HEADER)
        bora_gen_line(g, "#endif");
}
