/* C names, declarations and literals. They are those that Cyclone DDS's idlc gives. */
#include "api/tools/idl/c/scope.h"

#include <inttypes.h>
#include <string.h>

const char *bora_c_type_name(struct bora_generator *g, const struct bora_model_type *type)
{
    return bora_c_name(g, type->name);
}

static const struct {
    const char *c;
    const char *in_sequence;
    const char *sized;
} primitives[] = {
    [BORA_KIND_BOOL] = {"bool", "bool", NULL},
    [BORA_KIND_OCTET] = {"uint8_t", "octet", NULL},
    [BORA_KIND_CHAR] = {"char", "char", NULL},
    [BORA_KIND_WCHAR] = {"wchar_t", "wchar", NULL},
    [BORA_KIND_INT8] = {"int8_t", "int8", NULL},
    [BORA_KIND_UINT8] = {"uint8_t", "uint8", NULL},
    [BORA_KIND_INT16] = {"int16_t", "short", "int16"},
    [BORA_KIND_UINT16] = {"uint16_t", "unsigned_short", "uint16"},
    [BORA_KIND_INT32] = {"int32_t", "long", "int32"},
    [BORA_KIND_UINT32] = {"uint32_t", "unsigned_long", "uint32"},
    [BORA_KIND_INT64] = {"int64_t", "long_long", "int64"},
    [BORA_KIND_UINT64] = {"uint64_t", "unsigned_long_long", "uint64"},
    [BORA_KIND_FLOAT32] = {"float", "float", NULL},
    [BORA_KIND_FLOAT64] = {"double", "double", NULL},
    [BORA_KIND_FLOAT128] = {"long double", "long_double", NULL},
    [BORA_KIND_STRING] = {"char", "string", NULL},
    [BORA_KIND_WSTRING] = {"wchar_t", "wstring", NULL},
};

const char *bora_c_primitive_name(enum bora_kind kind)
{
    return primitives[kind].c;
}

static const char *name_in_sequence(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->name)
        return bora_c_type_name(g, type);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_gen_format(g, "sequence_%s", name_in_sequence(g, type->element));
    if (type->bound)
        return bora_gen_format(g, "%s%" PRIu32, primitives[type->kind].in_sequence, type->bound);
    return type->sized_name ? primitives[type->kind].sized : primitives[type->kind].in_sequence;
}

/* Tells apart two types whose names in a sequence's are the same. */
static const char *identity(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->name)
        return bora_gen_format(g, "::%s", type->name);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_gen_format(g, "sequence of %s", identity(g, type->element));
    return name_in_sequence(g, type);
}

const char *bora_c_sequence_name(struct bora_generator *g, const struct bora_model_type *sequence)
{
    return bora_c_assign(g, identity(g, sequence),
                         bora_gen_format(g, "dds_%s", name_in_sequence(g, sequence)));
}

/* Sequences of built-in types have idlc's guard, so that one program can include headers from both
 * compilers. Other names keep their case, which may be all that tells them apart. */
const char *bora_c_sequence_guard(struct bora_generator *g, const struct bora_model_type *sequence)
{
    const char *key = bora_gen_format(g, "guard of %s", identity(g, sequence));
    char *guard = bora_gen_format(g, "%s_DEFINED", bora_c_sequence_name(g, sequence));
    while (!sequence->name && sequence->kind == BORA_KIND_SEQUENCE)
        sequence = sequence->element;
    for (char *at = guard; !sequence->name && *at; at++) {
        if (*at >= 'a' && *at <= 'z')
            *at += 'A' - 'a';
    }
    return bora_c_assign(g, key, guard);
}

const char *bora_c_function_name(struct bora_generator *g, const struct bora_model_type *type,
                                 const char *verb)
{
    const char *name = bora_gen_format(g, "%s_%s", verb, bora_c_type_name(g, type));
    if (type->variant)
        name = bora_gen_format(g, "%s_keyed%u", name, type->variant);
    return bora_c_assign(g, bora_gen_format(g, "%s of %s %u", verb, type->name, type->variant),
                         name);
}

/* In C++, a member would hide a type of the same name from its struct. */
static const char *declare_as(struct bora_generator *g, const char *type_name, const char *name)
{
    return bora_gen_format(g, "%s%s %s", bora_c_is_member(g, type_name) ? "BORA_GLOBAL " : "",
                           type_name, name);
}

const char *bora_c_declare(struct bora_generator *g, const struct bora_model_type *type,
                           const char *name, bool pointer)
{
    bool is_array = type->kind == BORA_KIND_ARRAY || (bora_is_string(type) && type->bound);
    if (pointer)
        name = bora_gen_format(g, is_array ? "(*%s)" : "*%s", name);
    if (bora_is_aggregate(type))
        return bora_gen_format(g, "struct %s %s", bora_c_type_name(g, type), name);
    if (type->name)
        return declare_as(g, bora_c_type_name(g, type), name);
    if (type->kind == BORA_KIND_SEQUENCE)
        return declare_as(g, bora_c_sequence_name(g, type), name);
    if (type->kind == BORA_KIND_ARRAY) {
        for (size_t i = 0; i < type->dimension_count; i++)
            name = bora_gen_format(g, "%s[%" PRIu32 "]", name, type->dimensions[i]);
        return bora_c_declare(g, type->element, name, false);
    }
    if (is_array)
        name = bora_gen_format(g, "%s[%" PRIu32 "]", name, type->bound + 1);
    else if (bora_is_string(type))
        name = bora_gen_format(g, "*%s", name);
    return bora_gen_format(g, "%s %s", primitives[type->kind].c, name);
}

void bora_c_write_constant(struct bora_generator *g, const char *scoped_name,
                           const struct bora_model_type *type, struct bora_value value,
                           const char *literal)
{
    const char *name = bora_c_name(g, scoped_name);
    type = bora_resolve(type);
    bool fits_enum = bora_can_discriminate(type) && type->kind != BORA_KIND_ENUM &&
                     value.integer == (int32_t)value.integer;
    if (bora_c_is_macro(g, scoped_name))
        bora_gen_line(g, *literal == '-' ? "#define %s (%s)" : "#define %s %s", name, literal);
    else if (fits_enum)
        bora_gen_line(g, "enum { %s = %s };", name, literal);
    else if (bora_is_string(type))
        bora_gen_line(g, "__attribute__((__unused__)) static const %s %s[] = %s;",
                      primitives[type->kind].c, name, literal);
    else
        bora_gen_line(g, "__attribute__((__unused__)) static const %s = %s;",
                      bora_c_declare(g, type, name, false), literal);
}

const char *bora_c_path(struct bora_generator *g, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const char *name = bora_c_member_name(g, member);
    if (owner->kind == BORA_KIND_UNION)
        return bora_gen_format(g, "_u.%s", name);
    char *path =
        bora_model_allocate(g->model, member->inherited * strlen("parent.") + strlen(name) + 1);
    char *to = path;
    for (unsigned i = 0; i < member->inherited; i++)
        to = stpcpy(to, "parent.");
    stpcpy(to, name);
    return path;
}
