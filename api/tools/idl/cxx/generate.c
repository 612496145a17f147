#include "api/tools/idl/cxx/generate.h"

#include <inttypes.h>
#include <string.h>

#include "api/tools/idl/cxx/generator.h"

/* IDL lets a member, or a variable of generated code, share its name with a constant or a type. */
#define ALLOW_SHADOWS "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wshadow\""

typedef void declaration_writer(struct bora_generator *g, const struct bora_declaration *d);

/* A map's entry is a std::pair, and needs no declaration. */
static bool is_written(struct bora_generator *g, const struct bora_declaration *d)
{
    return d->where.file == g->file && !d->type->is_map_entry;
}

static void change_namespace(struct bora_generator *g, const char *from, const char *to)
{
    if (strcmp(from, to) == 0)
        return;
    if (*from)
        bora_gen_line(g, "}\n");
    if (*to)
        bora_gen_line(g, "namespace %s {\n", to);
}

static void write_in_namespaces(struct bora_generator *g, declaration_writer *write)
{
    const char *scope = "";
    for (const struct bora_declaration *d = bora_idl_declarations(g->model); d; d = d->next) {
        if (!is_written(g, d))
            continue;
        g->model->progress = d->where;
        const char *next = bora_cxx_name(g, d->name)->scope;
        change_namespace(g, scope, next);
        scope = next;
        write(g, d);
    }
    change_namespace(g, scope, "");
}

/* The headers that take long to compile are included only where they are needed. */
static void include_library(struct bora_generator *g)
{
    bool maps = false, optionals = false, unions = false, externals = false;
    for (const struct bora_declaration *d = bora_idl_declarations(g->model); d; d = d->next) {
        if (d->where.file != g->file)
            continue;
        maps |= d->type->is_map_entry;
        unions |= d->type->kind == BORA_KIND_UNION;
        for (size_t i = 0; i < d->type->member_count; i++) {
            optionals |= d->type->members[i].optional;
            externals |= bora_cxx_is_external(d->type, &d->type->members[i]);
        }
    }
    bora_gen_line(g,
                  "#include <array>\n#include <cstdint>\n%s%s#include <string>\n"
                  "#include <utility>\n#include <vector>\n\n%s%s"
                  "#include <dds/topic/TopicTraits.hpp>\n",
                  maps ? "#include <map>\n" : "", optionals ? "#include <optional>\n" : "",
                  unions ? "#include <bora/cxx/union.hpp>\n" : "",
                  externals ? "#include <dds/core/External.hpp>\n" : "");
}

static void declare_topic_type(struct bora_generator *g, const struct bora_model_type *type)
{
    static const char *const kinds[] = {"Final", "Appendable", "Mutable"};
    if (type->nested)
        return;
    bora_gen_template_format(g, type,
                             "template <> struct bora::cxx::Type<$> {\n"
                             "static constexpr const char *name = \"%s\";\n"
                             "static constexpr bool keyed = %s;\n"
                             "static constexpr Extensibility extensibility = Extensibility::%s;\n"
                             "static const bora_type &descriptor();\n};\n",
                             type->wire_name, type->keyed ? "true" : "false",
                             kinds[type->extensibility]);
}

/* A program may reach two copies of a header, which `#pragma once` would not see as one. */
static const char *write_header(struct bora_generator *g)
{
    struct bora_code body = {g->model};
    g->code = &body;
    bora_gen_line(g, ALLOW_SHADOWS "\n");
    include_library(g);
    bora_gen_include_others(g);
    write_in_namespaces(g, bora_cxx_write_declaration);
    bora_gen_each_aggregate(g, declare_topic_type);
    bora_gen_line(g, "#pragma GCC diagnostic pop");

    struct bora_code start = {g->model};
    const char *guard = bora_gen_format(g, "BORA_IDL_%08" PRIX32 "_%08" PRIX32,
                                        bora_name_hash(g->file->stem), bora_name_hash(body.bytes));
    bora_gen_start_file(g, &start);
    bora_gen_line(g, "#ifndef %s\n#define %s\n", guard, guard);
    g->code = NULL;
    return bora_gen_format(g, "%s%s#endif\n", start.bytes, body.bytes);
}

static void write_operators(struct bora_generator *g, const struct bora_declaration *d)
{
    const struct bora_model_type *type = d->type;
    if (d->kind != BORA_DECLARES_TYPE || type->kind == BORA_KIND_ALIAS ||
        type->kind == BORA_KIND_BITMASK)
        return;
    if (type->layout.plain)
        bora_gen_template_format(
            g, type, "static_assert(sizeof($) == %zu, \"bora-idl assumes natural layout\");\n",
            type->layout.size);
    bora_cxx_write_operators(g, type);
}

static void write_entry_points(struct bora_generator *g, const struct bora_model_type *type)
{
    if (!type->nested)
        bora_gen_write_descriptor(g, type);
}

static void define_topic_type(struct bora_generator *g, const struct bora_model_type *type)
{
    if (!type->nested)
        bora_gen_template(
            g, type,
            "const bora_type &Type<$>::descriptor()\n{\nreturn Serialiser<File>::$_type;\n}\n");
}

/* The functions are members of a class, so that they can be friends of the types. A descriptor is
 * a constant there, and must follow all that it names. */
static void write_serialiser(struct bora_generator *g)
{
    bora_gen_line(g, "namespace bora::cxx {\n\nnamespace {\nstruct File;\n}\n");
    bora_gen_write_tables(g);
    struct bora_code *source = g->code, entry_points = {g->model};
    g->code = &entry_points;
    bora_gen_each_aggregate(g, write_entry_points);
    g->code = source;
    if (entry_points.bytes) {
        bora_gen_line(g, "template <> struct Serialiser<File> {");
        bora_gen_write_functions(g);
        bora_gen_blank(g);
        for (char *line, *rest = entry_points.bytes; (line = strsep(&rest, "\n")) && rest;)
            bora_gen_line(g, "%s", line + strspn(line, " "));
        bora_gen_line(g, "};\n");
        bora_gen_each_aggregate(g, define_topic_type);
    }
    bora_gen_line(g, "}\n");
}

static const char *write_source(struct bora_generator *g)
{
    struct bora_code text = {g->model};
    bora_gen_start_file(g, &text);
    bora_gen_line(g, ALLOW_SHADOWS "\n#pragma GCC diagnostic ignored \"-Winvalid-offsetof\"\n");
    bora_gen_line(g, "#include <bora/cxx/cdr.hpp>\n#include <bora/cxx/print.hpp>\n");
    bora_gen_include_header(g);
    write_in_namespaces(g, write_operators);
    write_serialiser(g);
    bora_gen_line(g, "#pragma GCC diagnostic pop");
    g->code = NULL;
    return text.bytes;
}

struct request {
    const struct bora_model_file *file;
    struct bora_gen_output *output;
};

static void generate(struct bora_model *model, void *context)
{
    const struct request *request = context;
    struct bora_table names = {0};
    struct bora_generator g = {
        .model = model, .file = request->file, .language = &bora_cxx_language, .names = &names};
    g.next_function = &g.functions;
    bora_gen_check_stems(&g);
    request->output->header = write_header(&g);
    request->output->source = write_source(&g);
}

int bora_cxx_generate(struct bora_model *model, const struct bora_model_file *file,
                      struct bora_gen_output *output)
{
    return bora_model_try(model, generate, &(struct request){file, output});
}
