/* The C types and constants of a header. */
#include "api/tools/idl/c/generator.h"

#include <inttypes.h>
#include <string.h>

static void write_sequence(struct bora_generator *g, const struct bora_model_type *sequence,
                           const char *name, const char *guard)
{
    bora_gen_line(g, "#ifndef %s\n#define %s\ntypedef struct %s {", guard, guard, name);
    bora_gen_line(g, "uint32_t _maximum;\nuint32_t _length;\n%s;\nbool _release;",
                  bora_c_declare(g, sequence->element, "_buffer", true));
    bora_gen_line(g, "} %s;\n#endif\n", name);
}

/* Writes the typedefs for the anonymous sequences that a type is made of. */
static void write_parts(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->name || !type->element)
        return;
    write_parts(g, type->element);
    if (type->kind != BORA_KIND_SEQUENCE)
        return;
    const char *name = bora_c_sequence_name(g, type);
    void **known = bora_table_slot(g->model, &g->written, name);
    if (!*known)
        write_sequence(g, type, name, bora_c_sequence_guard(g, type));
    *known = g;
}

static void write_alias(struct bora_generator *g, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(g, type);
    if (type->element->kind == BORA_KIND_SEQUENCE) {
        write_parts(g, type->element->element);
        write_sequence(g, type->element, name, bora_c_derive(g, type, "DEFINED"));
        return;
    }
    write_parts(g, type->element);
    bora_gen_line(g, "typedef %s;\n", bora_c_declare(g, type->element, name, false));
}

static void write_enum(struct bora_generator *g, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(g, type);
    bora_gen_line(g, "typedef enum %s {", name);
    for (size_t i = 0; i < type->literal_count; i++)
        bora_gen_line(g, "%s = %" PRId32 ",", bora_c_name(g, type->literals[i].scoped_name),
                      type->literals[i].value);
    bora_gen_line(g, "} %s;\n", name);
}

static void write_bitmask(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_line(g, "typedef uint%zu_t %s;", 8 * type->width, bora_c_type_name(g, type));
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *flag = &type->literals[i];
        bora_c_write_constant(
            g, flag->scoped_name, type, (struct bora_value){.integer = (__int128)1 << flag->value},
            bora_gen_format(g, "(%s << %" PRId32 ")", type->width == 8 ? "UINT64_C(1)" : "1u",
                            flag->value));
    }
    bora_gen_blank(g);
}

static const char *bit_field_name(struct bora_generator *g, const struct bora_model_type *type,
                                  const char *name)
{
    return bora_c_member_name(g, &(struct bora_member){.name = name, .where = type->where});
}

static void write_bitset(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_template(g, type, "typedef struct $ {");
    bora_gen_bit_fields(g, type, bit_field_name);
    bora_gen_template(g, type, "} $;\n");
}

static void write_members(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->base) {
        bora_gen_line(g, "%s;", bora_c_declare(g, type->base, "parent", false));
    } else if (type->member_count == 0) {
        bora_gen_line(g, "char _empty; /* C has no empty structs; this is not sent */");
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        if (member->inherited)
            continue;
        const char *name = bora_c_member_name(g, member);
        bora_gen_line(g, "%s;%s", bora_c_declare(g, member->type, name, bora_is_indirect(member)),
                      member->key        ? " /* key */"
                      : member->optional ? " /* NULL if absent */"
                                         : "");
    }
}

static void write_aggregate(struct bora_generator *g, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(g, type);
    for (size_t i = 0; i < type->member_count; i++)
        write_parts(g, type->members[i].type);
    bora_gen_line(g, "typedef struct %s {", name);
    if (type->kind == BORA_KIND_UNION)
        bora_gen_line(g, "%s;\nunion {", bora_c_declare(g, type->element, "_d", false));
    write_members(g, type);
    if (type->kind == BORA_KIND_UNION)
        bora_gen_line(g, "} _u;");
    bora_gen_line(g, "} %s;\n", name);
}

void bora_c_write_declaration(struct bora_generator *g, const struct bora_declaration *declaration)
{
    const struct bora_model_type *type = declaration->type;
    if (declaration->kind == BORA_DECLARES_CONSTANT) {
        bora_c_write_constant(g, declaration->name, type, declaration->value,
                              bora_gen_literal(g, type, declaration->value));
        if (!declaration->next || declaration->next->kind != BORA_DECLARES_CONSTANT)
            bora_gen_blank(g);
    } else if (declaration->kind == BORA_DECLARES_FORWARD) {
        bora_gen_line(g, "struct %s;\n", bora_c_type_name(g, type));
    } else if (type->kind == BORA_KIND_ALIAS) {
        write_alias(g, type);
    } else if (type->kind == BORA_KIND_ENUM) {
        write_enum(g, type);
    } else if (type->kind == BORA_KIND_BITMASK) {
        write_bitmask(g, type);
    } else if (type->kind == BORA_KIND_BITSET) {
        write_bitset(g, type);
    } else {
        write_aggregate(g, type);
    }
}
