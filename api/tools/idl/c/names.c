/* C names, declarations and literals. They are those that Cyclone DDS's idlc gives. */
#include "api/tools/idl/c/scope.h"

#include <inttypes.h>
#include <string.h>

const char *bora_c_type_name(struct bora_c *c, const struct bora_model_type *type)
{
    return bora_c_name(c, type->name);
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

static const char *name_in_sequence(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->name)
        return bora_c_type_name(c, type);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_c_format(c, "sequence_%s", name_in_sequence(c, type->element));
    if (type->bound)
        return bora_c_format(c, "%s%" PRIu32, primitives[type->kind].in_sequence, type->bound);
    return type->sized_name ? primitives[type->kind].sized : primitives[type->kind].in_sequence;
}

/* Tells apart two types whose names in a sequence's are the same. */
static const char *identity(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->name)
        return bora_c_format(c, "::%s", type->name);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_c_format(c, "sequence of %s", identity(c, type->element));
    return name_in_sequence(c, type);
}

const char *bora_c_sequence_name(struct bora_c *c, const struct bora_model_type *sequence)
{
    return bora_c_assign(c, identity(c, sequence),
                         bora_c_format(c, "dds_%s", name_in_sequence(c, sequence)));
}

/* Sequences of built-in types have idlc's guard, so that one program can include headers from both
 * compilers. Other names keep their case, which may be all that tells them apart. */
const char *bora_c_sequence_guard(struct bora_c *c, const struct bora_model_type *sequence)
{
    const char *key = bora_c_format(c, "guard of %s", identity(c, sequence));
    char *guard = bora_c_format(c, "%s_DEFINED", bora_c_sequence_name(c, sequence));
    while (!sequence->name && sequence->kind == BORA_KIND_SEQUENCE)
        sequence = sequence->element;
    for (char *at = guard; !sequence->name && *at; at++) {
        if (*at >= 'a' && *at <= 'z')
            *at += 'A' - 'a';
    }
    return bora_c_assign(c, key, guard);
}

const char *bora_c_call(struct bora_c *c, enum bora_c_job job, const struct bora_model_type *type)
{
    static const char *const verbs[] = {"put", "scan", "get", "swap",   "reset",   "free",
                                        "key", "hash", "is",  "putkey", "copykey", "getkey"};
    const char *name = bora_c_format(c, "%s_%s", verbs[job], bora_c_type_name(c, type));
    if (type->variant)
        name = bora_c_format(c, "%s_keyed%u", name, type->variant);
    const char *key = bora_c_format(c, "%s of %s %u", verbs[job], type->name, type->variant);
    void **known = bora_table_slot(c->model, &c->called, key);
    name = bora_c_assign(c, key, name);
    if (*known)
        return name;
    struct bora_c_function *function = *known = bora_model_allocate(c->model, sizeof *function);
    *function = (struct bora_c_function){job, type, name, NULL};
    *c->next_function = function;
    c->next_function = &function->next;
    return name;
}

/* In C++, a member would hide a type of the same name from its struct. */
static const char *declare_as(struct bora_c *c, const char *type_name, const char *name)
{
    return bora_c_format(c, "%s%s %s", bora_c_is_member(c, type_name) ? "BORA_GLOBAL " : "",
                         type_name, name);
}

const char *bora_c_declare(struct bora_c *c, const struct bora_model_type *type, const char *name,
                           bool pointer)
{
    bool is_array = type->kind == BORA_KIND_ARRAY || (bora_is_string(type) && type->bound);
    if (pointer)
        name = bora_c_format(c, is_array ? "(*%s)" : "*%s", name);
    if (bora_is_aggregate(type))
        return bora_c_format(c, "struct %s %s", bora_c_type_name(c, type), name);
    if (type->name)
        return declare_as(c, bora_c_type_name(c, type), name);
    if (type->kind == BORA_KIND_SEQUENCE)
        return declare_as(c, bora_c_sequence_name(c, type), name);
    if (type->kind == BORA_KIND_ARRAY) {
        for (size_t i = 0; i < type->dimension_count; i++)
            name = bora_c_format(c, "%s[%" PRIu32 "]", name, type->dimensions[i]);
        return bora_c_declare(c, type->element, name, false);
    }
    if (is_array)
        name = bora_c_format(c, "%s[%" PRIu32 "]", name, type->bound + 1);
    else if (bora_is_string(type))
        name = bora_c_format(c, "*%s", name);
    return bora_c_format(c, "%s %s", primitives[type->kind].c, name);
}

const char *bora_c_literal(struct bora_c *c, const struct bora_model_type *type,
                           struct bora_value value)
{
    type = bora_resolve(type);
    if (type->kind == BORA_KIND_ENUM)
        return bora_c_name(c, bora_find_literal(type, (int32_t)value.integer)->scoped_name);
    return bora_code_literal(c->model, type, value);
}

void bora_c_write_constant(struct bora_c *c, const char *scoped_name,
                           const struct bora_model_type *type, struct bora_value value,
                           const char *literal)
{
    const char *name = bora_c_name(c, scoped_name);
    type = bora_resolve(type);
    bool fits_enum = bora_can_discriminate(type) && type->kind != BORA_KIND_ENUM &&
                     value.integer == (int32_t)value.integer;
    if (bora_c_is_macro(c, scoped_name))
        bora_c_line(c, *literal == '-' ? "#define %s (%s)" : "#define %s %s", name, literal);
    else if (fits_enum)
        bora_c_line(c, "enum { %s = %s };", name, literal);
    else if (bora_is_string(type))
        bora_c_line(c, "__attribute__((__unused__)) static const %s %s[] = %s;",
                    primitives[type->kind].c, name, literal);
    else
        bora_c_line(c, "__attribute__((__unused__)) static const %s = %s;",
                    bora_c_declare(c, type, name, false), literal);
}

const char *bora_c_bound(struct bora_c *c, const struct bora_model_type *type)
{
    return type->bound ? bora_c_format(c, "%" PRIu32, type->bound) : "BORA_CDR_UNBOUNDED";
}

const char *bora_c_path(struct bora_c *c, const struct bora_model_type *owner,
                        const struct bora_member *member)
{
    const char *name = bora_c_member_name(c, member);
    if (owner->kind == BORA_KIND_UNION)
        return bora_c_format(c, "_u.%s", name);
    char *path =
        bora_model_allocate(c->model, member->inherited * strlen("parent.") + strlen(name) + 1);
    char *to = path;
    for (unsigned i = 0; i < member->inherited; i++)
        to = stpcpy(to, "parent.");
    stpcpy(to, name);
    return path;
}

const char *bora_c_field(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member)
{
    return bora_c_format(c, "sample->%s", bora_c_path(c, owner, member));
}

const char *bora_c_value(struct bora_c *c, const struct bora_model_type *owner,
                         const struct bora_member *member)
{
    const char *field = bora_c_field(c, owner, member);
    return bora_is_indirect(member) ? bora_c_format(c, "(*%s)", field) : field;
}

const char *bora_c_address(struct bora_c *c, const char *value)
{
    if (!value)
        return "NULL";
    size_t length = strlen(value);
    if (value[0] == '(' && value[length - 1] == ')')
        return bora_model_copy(c->model, value + strlen("(*"), length - strlen("(*)"));
    return bora_c_format(c, "&%s", value);
}
