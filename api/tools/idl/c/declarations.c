/* The C types and constants of a header. */
#include "api/tools/idl/c/generator.h"

#include <inttypes.h>
#include <string.h>

static void write_sequence(struct bora_c *c, const struct bora_model_type *sequence,
                           const char *name, const char *guard)
{
    bora_c_line(c, "#ifndef %s\n#define %s\ntypedef struct %s {", guard, guard, name);
    bora_c_line(c, "uint32_t _maximum;\nuint32_t _length;\n%s;\nbool _release;",
                bora_c_declare(c, sequence->element, "_buffer", true));
    bora_c_line(c, "} %s;\n#endif\n", name);
}

/* Writes the typedefs for the anonymous sequences that a type is made of. */
static void write_parts(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->name || !type->element)
        return;
    write_parts(c, type->element);
    if (type->kind != BORA_KIND_SEQUENCE)
        return;
    const char *name = bora_c_sequence_name(c, type);
    void **known = bora_table_slot(c->model, &c->sequences, name);
    if (!*known)
        write_sequence(c, type, name, bora_c_sequence_guard(c, type));
    *known = c;
}

static void write_alias(struct bora_c *c, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(c, type);
    if (type->element->kind == BORA_KIND_SEQUENCE) {
        write_parts(c, type->element->element);
        write_sequence(c, type->element, name, bora_c_derive(c, type, "DEFINED"));
        return;
    }
    write_parts(c, type->element);
    bora_c_line(c, "typedef %s;\n", bora_c_declare(c, type->element, name, false));
}

static void write_enum(struct bora_c *c, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(c, type);
    bora_c_line(c, "typedef enum %s {", name);
    for (size_t i = 0; i < type->literal_count; i++)
        bora_c_line(c, "%s = %" PRId32 ",", bora_c_name(c, type->literals[i].scoped_name),
                    type->literals[i].value);
    bora_c_line(c, "} %s;\n", name);
}

static void write_bitmask(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_line(c, "typedef uint%zu_t %s;", 8 * type->width, bora_c_type_name(c, type));
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *flag = &type->literals[i];
        bora_c_write_constant(c, flag->scoped_name, type,
                              (struct bora_value){.integer = (__int128)1 << flag->value},
                              bora_c_format(c, "(%s << %" PRId32 ")",
                                            type->width == 8 ? "UINT64_C(1)" : "1u", flag->value));
    }
    bora_c_blank(c);
}

/* Bits that have no name get one, so that an initialiser zeroes them. */
static void write_unused_bits(struct bora_c *c, size_t size, unsigned from, size_t to)
{
    if (from < to)
        bora_c_line(c, "uint%zu_t _unused%u : %zu;", size, from, to - from);
}

/* GCC and Clang pack bit-fields of one size from the lowest bit up, as they are on the wire. */
static void write_bitset(struct bora_c *c, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(c, type);
    size_t size = 8 * type->width;
    unsigned used = 0;
    bora_c_line(c, "typedef struct %s {", name);
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        write_unused_bits(c, size, used, field->position);
        bora_c_line(
            c, "%sint%zu_t %s : %u;", bora_is_signed_kind(field->holder) ? "" : "u", size,
            bora_c_member_name(c, &(struct bora_member){.name = field->name, .where = type->where}),
            field->bits);
        used = field->position + field->bits;
    }
    write_unused_bits(c, size, used, size);
    bora_c_line(c, "} %s;\n", name);
}

static void write_members(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->base) {
        bora_c_line(c, "%s;", bora_c_declare(c, type->base, "parent", false));
    } else if (type->member_count == 0) {
        bora_c_line(c, "char _empty; /* C has no empty structs; this is not sent */");
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        if (member->inherited)
            continue;
        const char *name = bora_c_member_name(c, member);
        bora_c_line(c, "%s;%s", bora_c_declare(c, member->type, name, bora_is_indirect(member)),
                    member->key        ? " /* key */"
                    : member->optional ? " /* NULL if absent */"
                                       : "");
    }
}

static void write_aggregate(struct bora_c *c, const struct bora_model_type *type)
{
    const char *name = bora_c_type_name(c, type);
    for (size_t i = 0; i < type->member_count; i++)
        write_parts(c, type->members[i].type);
    bora_c_line(c, "typedef struct %s {", name);
    if (type->kind == BORA_KIND_UNION)
        bora_c_line(c, "%s;\nunion {", bora_c_declare(c, type->element, "_d", false));
    write_members(c, type);
    if (type->kind == BORA_KIND_UNION)
        bora_c_line(c, "} _u;");
    bora_c_line(c, "} %s;\n", name);
}

void bora_c_write_declaration(struct bora_c *c, const struct bora_declaration *declaration)
{
    const struct bora_model_type *type = declaration->type;
    if (declaration->kind == BORA_DECLARES_CONSTANT) {
        bora_c_write_constant(c, declaration->name, type, declaration->value,
                              bora_c_literal(c, type, declaration->value));
        if (!declaration->next || declaration->next->kind != BORA_DECLARES_CONSTANT)
            bora_c_blank(c);
    } else if (declaration->kind == BORA_DECLARES_FORWARD) {
        bora_c_line(c, "struct %s;\n", bora_c_type_name(c, type));
    } else if (type->kind == BORA_KIND_ALIAS) {
        write_alias(c, type);
    } else if (type->kind == BORA_KIND_ENUM) {
        write_enum(c, type);
    } else if (type->kind == BORA_KIND_BITMASK) {
        write_bitmask(c, type);
    } else if (type->kind == BORA_KIND_BITSET) {
        write_bitset(c, type);
    } else {
        write_aggregate(c, type);
    }
}
