/* How C++ keeps values: the expressions that reach them, and code that gives them room. It calls
 * <bora/cxx/cdr.hpp>, which also overloads <bora/cdr.h> for C++'s strings. */
#include <inttypes.h>

#include "api/tools/idl/cxx/generator.h"

static const char *pair_of(struct bora_generator *g, const struct bora_model_type *entry,
                           const char *qualifier)
{
    return bora_gen_format(g, "::std::pair<%s%s, %s>", qualifier,
                           bora_cxx_type(g, entry->members[0].type),
                           bora_cxx_type(g, entry->members[1].type));
}

static const char *type_name(struct bora_generator *g, const struct bora_model_type *type)
{
    return type->is_map_entry ? pair_of(g, type, "") : bora_cxx_type(g, type);
}

static const char *read_only_name(struct bora_generator *g, const struct bora_model_type *type)
{
    return type->is_map_entry ? pair_of(g, type, "const ") : bora_cxx_type(g, type);
}

/* The numbers tell apart types of one name. */
static const char *derive(struct bora_generator *g, const struct bora_model_type *type,
                          const char *suffix)
{
    return bora_gen_format(g, "%s_%s_%u_%u", suffix, bora_unscoped(type->name), type->order,
                           type->variant);
}

static const char *enumerator(struct bora_generator *g, const struct bora_model_type *type,
                              const struct bora_literal *literal)
{
    return bora_gen_format(g, "%s::%s", bora_cxx_type(g, type),
                           bora_cxx_part_name(g, type, literal->name));
}

static const char *declare(struct bora_generator *g, const struct bora_model_type *type,
                           const char *name)
{
    return bora_gen_format(g, "%s %s", bora_cxx_type(g, type), name);
}

/* No name in IDL starts with an underscore. */
const char *bora_cxx_field(struct bora_generator *g, const struct bora_member *member)
{
    return bora_gen_format(g, "_field_%s", member->name);
}

size_t bora_cxx_alternative(const struct bora_model_type *owner, const struct bora_member *member)
{
    return (size_t)(member - owner->members) + 1;
}

static const char *path_of(struct bora_generator *g, const struct bora_model_type *owner,
                           const struct bora_member *member)
{
    if (owner->is_map_entry)
        return member == owner->members ? "first" : "second";
    return bora_cxx_field(g, member);
}

/* The object that is the member, or else is the optional or external that holds it. */
static const char *holder_of(struct bora_generator *g, const struct bora_model_type *owner,
                             const struct bora_member *member)
{
    if (owner->kind != BORA_KIND_UNION)
        return bora_gen_field(g, owner, member);
    return bora_gen_format(g, "alternative<%zu>(sample->_member)",
                           bora_cxx_alternative(owner, member));
}

static const char *value_of(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *holder = holder_of(g, owner, member);
    return member->optional || member->external ? bora_gen_format(g, "value_in(%s)", holder)
                                                : holder;
}

static const char *pointer_of(struct bora_generator *g, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    if (!member->optional && !member->external)
        return NULL;
    return bora_gen_format(g, "pointer_in(%s)", holder_of(g, owner, member));
}

static const char *length_of(struct bora_generator *g, const char *sequence)
{
    return bora_gen_format(g, "length_of(%s)", sequence);
}

static const char *buffer_of(struct bora_generator *g, const struct bora_model_type *type,
                             const char *value)
{
    if (type->kind == BORA_KIND_ARRAY)
        return bora_gen_address(g, value);
    if (bora_is_map(type))
        return NULL;
    bool is_packed = bora_resolve(type->element)->kind == BORA_KIND_BOOL;
    return is_packed ? value : bora_gen_format(g, "%s.data()", value);
}

static const char *loop(struct bora_generator *g, const char *sequence, const char *length)
{
    (void)length;
    const char *element = bora_gen_local(g, "element");
    bora_gen_line(g, "for (auto &&%s : %s) {", element, sequence);
    return element;
}

/* Readers refuse a key with a NUL inside: see bora_cdr_hash_string(). */
static void check_key(struct bora_generator *g, const struct bora_model_type *type,
                      const char *value)
{
    if (type->kind == BORA_KIND_STRING)
        bora_gen_try(g, "has_no_nul(%s)", value);
}

static const char *open_sequence(struct bora_generator *g, const struct bora_model_type *type,
                                 const char **value)
{
    const char *length = bora_gen_local(g, "length");
    bora_gen_line(g, "uint32_t %s = 0;", length);
    bora_gen_try(g, "bora_cdr_claim_elements(in, %s, %" PRIu64 ", &%s)", bora_gen_bound(g, type),
                 type->element->layout.min_wire_size, length);
    if (bora_is_map(type)) {
        const char *filler = bora_gen_local(g, "entries");
        bora_gen_line(g, "MapFiller %s(%s, %s);", filler, *value, length);
        *value = filler;
    } else {
        bora_gen_line(g, "set_length(%s, %s);", *value, length);
    }
    return length;
}

static void select_member(struct bora_generator *g, const struct bora_model_type *type,
                          const char *discriminator, bool keep)
{
    (void)type;
    (void)keep;
    bora_gen_line(g,
                  "select_alternative(sample->_member, sample->_alternative(%s));\n"
                  "sample->_discriminator = %s;",
                  discriminator, discriminator);
}

static void allocate_member(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    const char *holder = holder_of(g, owner, member);
    if (bora_cxx_is_external(owner, member))
        bora_gen_line(g, "%s._unshare();", holder);
    else if (member->optional)
        bora_gen_line(g, "if (!%s) {\n%s.emplace();\n}", holder, holder);
}

static void remove_member(struct bora_generator *g, const struct bora_model_type *owner,
                          const struct bora_member *member)
{
    bora_gen_line(g, bora_cxx_is_external(owner, member) ? "%s._reset();" : "%s.reset();",
                  holder_of(g, owner, member));
}

static const char *defaults_of(struct bora_generator *g, const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (!bora_is_collection(type))
        return bora_gen_literal(g, type, member->defaults[0]);
    struct bora_code list = {g->model};
    bora_code_line(&list, "{");
    for (size_t i = 0; i < member->default_count; i++)
        bora_code_line(&list, "%s,", bora_gen_literal(g, type->element, member->defaults[i]));
    return bora_gen_format(g, "%s}", list.bytes);
}

static void assign_defaults(struct bora_generator *g, const struct bora_model_type *owner,
                            const struct bora_member *member)
{
    bora_gen_line(g, "%s = %s;", value_of(g, owner, member), defaults_of(g, member));
}

const char *bora_cxx_initialiser(struct bora_generator *g, const struct bora_member *member)
{
    const struct bora_model_type *element = bora_flatten(member->type, NULL);
    if (member->optional || member->external)
        return NULL;
    if (member->defaults)
        return defaults_of(g, member);
    if (element->kind != BORA_KIND_ENUM || !element->default_literal)
        return bora_is_scalar(element) ? "{}" : NULL;
    const char *literal =
        bora_gen_literal(g, element, (struct bora_value){.integer = element->default_literal});
    if (element == bora_resolve(member->type))
        return literal;
    return bora_gen_format(g, "::bora::cxx::filled<%s>(%s)", bora_cxx_type(g, member->type),
                           literal);
}

static void assign(struct bora_generator *g, const struct bora_model_type *type, const char *value,
                   struct bora_value to)
{
    if (bora_is_string(type) && !to.text && !to.wide_text)
        bora_gen_line(g, "%s.clear();", value);
    else
        bora_gen_line(g, "%s = %s;", value, bora_gen_literal(g, type, to));
}

static bool clear(struct bora_generator *g, const struct bora_model_type *type, const char *value)
{
    bool is_zero = type->layout.plain && type->layout.zero_default;
    if (is_zero)
        bora_gen_line(g, "memset((void *)&%s, 0, %zu);", value, type->layout.size);
    else if (type->kind == BORA_KIND_SEQUENCE)
        bora_gen_line(g, "%s.clear();", value);
    return is_zero || type->kind == BORA_KIND_SEQUENCE;
}

/* Only allocation throws. */
static const char *guard(struct bora_generator *g, const char *statement)
{
    return bora_gen_format(g, "try {\n%s\n} catch (const ::std::exception &) {\nreturn -ENOMEM;\n}",
                           statement);
}

const struct bora_language bora_cxx_language = {
    .header_extension = "hpp",
    .discriminator = "sample->_discriminator",
    .enum_cast = "(int32_t)",
    .constant = "static constexpr",
    .descriptor = "static constexpr",
    .type_name = type_name,
    .read_only_name = read_only_name,
    .derive = derive,
    .function_name = derive,
    .enumerator = enumerator,
    .declare = declare,
    .path = path_of,
    .value = value_of,
    .pointer = pointer_of,
    .length = length_of,
    .buffer = buffer_of,
    .loop = loop,
    .check_key = check_key,
    .open_sequence = open_sequence,
    .select = select_member,
    .allocate_member = allocate_member,
    .remove_member = remove_member,
    .assign_defaults = assign_defaults,
    .assign = assign,
    .clear = clear,
    .guard = guard,
};
