/* The C++ types and constants of a header. */
#include <inttypes.h>

#include "api/tools/idl/cxx/generator.h"

static void write_enum(struct bora_generator *g, const struct bora_model_type *type,
                       const char *name)
{
    bora_gen_line(g, "enum class %s {", name);
    for (size_t i = 0; i < type->literal_count; i++)
        bora_gen_line(g, "%s = %" PRId32 ",", bora_cxx_part_name(g, type, type->literals[i].name),
                      type->literals[i].value);
    bora_gen_line(g, "};");
}

/* The enum of flags has a name only if the file leaves that free. */
static void write_bitmask(struct bora_generator *g, const struct bora_model_type *type,
                          const char *name)
{
    const char *flags = bora_gen_format(g, "%sBits", type->name);
    bool is_taken = bora_table_get(&bora_idl_of(g->model)->symbols, flags);
    bora_gen_line(g, "enum %s {", is_taken ? "" : bora_cxx_name(g, flags)->last);
    for (size_t i = 0; i < type->literal_count; i++)
        bora_gen_line(g, "%s = %s << %" PRId32 ",",
                      bora_cxx_name(g, type->literals[i].scoped_name)->last,
                      type->width == 8 ? "UINT64_C(1)" : "1u", type->literals[i].value);
    bora_gen_line(g, "};\nusing %s = uint%zu_t;\n", name, 8 * type->width);
}

static void write_bitset(struct bora_generator *g, const struct bora_model_type *type,
                         const char *name)
{
    bora_gen_line(g, "struct %s {", name);
    bora_gen_bit_fields(g, type, bora_cxx_part_name);
    bora_gen_template(g, type,
                      "\nBORA_CXX_COMPARABLE($)\nbool operator<(const $ &other) const;\n};");
}

void bora_cxx_write_declaration(struct bora_generator *g,
                                const struct bora_declaration *declaration)
{
    const struct bora_model_type *type = declaration->type;
    const char *name = bora_cxx_name(g, declaration->name)->last;
    if (declaration->kind == BORA_DECLARES_CONSTANT) {
        bora_gen_line(g, "%s %s %s = %s;\n",
                      bora_is_string(bora_resolve(type)) ? "const" : "constexpr",
                      bora_cxx_type(g, type), name, bora_gen_literal(g, type, declaration->value));
    } else if (declaration->kind == BORA_DECLARES_FORWARD) {
        bora_gen_line(g, "class %s;\n", name);
    } else if (type->kind == BORA_KIND_ALIAS) {
        bora_gen_line(g, "using %s = %s;\n", name, bora_cxx_type(g, type->element));
    } else if (type->kind == BORA_KIND_BITMASK) {
        write_bitmask(g, type, name);
    } else {
        if (type->kind == BORA_KIND_ENUM)
            write_enum(g, type, name);
        else if (type->kind == BORA_KIND_BITSET)
            write_bitset(g, type, name);
        else
            bora_cxx_write_class(g, type);
        bora_gen_template(g, type, "BORA_CXX_PRINTABLE($)\n");
    }
}
