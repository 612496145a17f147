/* The class of a struct or union. */
#include <inttypes.h>

#include "api/tools/idl/cxx/generator.h"

/* One member, as its class spells it. */
struct accessor {
    const char *name;
    const char *type;
    bool is_scalar;
    const char *passed; /* the type as a parameter or result; it ends with a space or '&' */
};

static struct accessor accessor_of(struct bora_generator *g, const struct bora_model_type *owner,
                                   const struct bora_member *member)
{
    struct accessor accessor = {
        .name = bora_cxx_part_name(g, owner, member->name),
        .type = bora_cxx_member_type(g, owner, member),
        .is_scalar =
            bora_is_scalar(bora_resolve(member->type)) && !member->optional && !member->external,
    };
    accessor.passed = bora_gen_format(g, accessor.is_scalar ? "%s " : "const %s &", accessor.type);
    return accessor;
}

static void write_getters(struct bora_generator *g, const struct accessor *accessor,
                          const char *value)
{
    bora_gen_line(g, "%s%s() const { return %s; }\n%s &%s() { return %s; }", accessor->passed,
                  accessor->name, value, accessor->type, accessor->name, value);
}

/* As idlcxx's does, it takes the members that the struct itself declares. */
static void write_constructor(struct bora_generator *g, const struct bora_model_type *type,
                              const struct bora_member *first)
{
    const struct bora_member *end = type->members + type->member_count;
    bora_gen_line(g, "explicit %s(", bora_cxx_name(g, type->name)->last);
    for (const struct bora_member *member = first; member < end; member++) {
        struct accessor accessor = accessor_of(g, type, member);
        bora_gen_line(g, "    %s%s%s", accessor.passed, accessor.name,
                      member + 1 < end ? "," : ") :");
    }
    for (const struct bora_member *member = first; member < end; member++)
        bora_gen_line(g, "    %s(%s)%s", bora_cxx_field(g, member),
                      bora_cxx_part_name(g, type, member->name), member + 1 < end ? "," : " {}");
}

static void write_struct_interface(struct bora_generator *g, const struct bora_model_type *type)
{
    size_t first = type->base ? type->base->member_count : 0;
    bora_gen_line(g, "%s() = default;", bora_cxx_name(g, type->name)->last);
    if (first < type->member_count)
        write_constructor(g, type, &type->members[first]);
    for (size_t i = first; i < type->member_count; i++) {
        struct accessor accessor = accessor_of(g, type, &type->members[i]);
        const char *field = bora_cxx_field(g, &type->members[i]);
        bora_gen_blank(g);
        write_getters(g, &accessor, field);
        bora_gen_line(g, "void %s(%svalue) { %s = value; }", accessor.name, accessor.passed, field);
        if (!accessor.is_scalar)
            bora_gen_line(g, "void %s(%s &&value) { %s = ::std::move(value); }", accessor.name,
                          accessor.type, field);
    }
}

static void write_struct_fields(struct bora_generator *g, const struct bora_model_type *type)
{
    for (size_t i = type->base ? type->base->member_count : 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        const char *initialiser = bora_cxx_initialiser(g, member);
        bora_gen_line(g, "%s %s%s%s;", bora_cxx_member_type(g, type, member),
                      bora_cxx_field(g, member), initialiser ? " = " : "",
                      initialiser ? initialiser : "");
    }
}

static void **label_slot(struct bora_generator *g, struct bora_table *labels, __int128 value)
{
    return bora_table_slot(g->model, labels, bora_gen_format(g, "%" PRIx64, (uint64_t)value));
}

/* Finds the first enumerator, or the first number from 0 up, that no case names. */
static bool find_unused_label(struct bora_generator *g, const struct bora_model_type *type,
                              struct bora_value *unused)
{
    struct bora_table labels = {0};
    for (size_t i = 0; i < type->member_count; i++) {
        for (size_t j = 0; j < type->members[i].label_count; j++)
            *label_slot(g, &labels, type->members[i].labels[j].integer) = g;
    }
    const struct bora_model_type *discriminator = bora_resolve(type->element);
    bool is_enum = discriminator->kind == BORA_KIND_ENUM;
    uint64_t last = is_enum ? discriminator->literal_count - 1
                    : discriminator->kind == BORA_KIND_BOOL
                        ? 1
                        : UINT64_MAX >> (64 - 8 * discriminator->width);
    for (uint64_t i = 0; i <= last; i++) {
        __int128 value =
            is_enum ? discriminator->literals[i].value : bora_as_integer(discriminator, i);
        if (!*label_slot(g, &labels, value)) {
            unused->integer = value;
            return true;
        }
    }
    return false;
}

/* Ends a function of a union that takes a discriminator `d` and may change the member. */
static void write_setter_body(struct bora_generator *g, const char *name, const char *alternative,
                              const char *change)
{
    bora_gen_line(g,
                  "{\n::bora::cxx::require_case(_alternative(d) == %s, \"%s\");\n"
                  "%s_discriminator = d;\n}",
                  alternative, name, change);
}

static void write_branch(struct bora_generator *g, const struct bora_model_type *type,
                         const struct bora_member *member, struct bora_value unused)
{
    struct accessor accessor = accessor_of(g, type, member);
    const char *name = bora_gen_format(g, "%s::%s", type->name, member->name);
    const char *alternative = bora_gen_format(g, "%zu", bora_cxx_alternative(type, member));
    const char *label =
        bora_gen_literal(g, type->element, member->label_count ? member->labels[0] : unused);
    bora_gen_blank(g);
    write_getters(
        g, &accessor,
        bora_gen_format(g, "::bora::cxx::get_branch<%s>(_member, \"%s\")", alternative, name));
    for (int moves = 0; moves <= !accessor.is_scalar; moves++) {
        bora_gen_line(g, "void %s(%svalue, %s d = %s)", accessor.name,
                      moves ? bora_gen_format(g, "%s &&", accessor.type) : accessor.passed,
                      bora_cxx_type(g, type->element), label);
        write_setter_body(g, name, alternative,
                          bora_gen_format(g, "::bora::cxx::set_branch<%s>(_member, %s);\n",
                                          alternative, moves ? "::std::move(value)" : "value"));
    }
}

/* A union starts with a discriminator that no case names if there is one, or else with the first.
 */
static void write_union_interface(struct bora_generator *g, const struct bora_model_type *type)
{
    struct bora_value start = {0};
    if (!find_unused_label(g, type, &start))
        start = type->members[type->members[0].label_count == 0].labels[0];
    const struct bora_member *first = bora_select(type, start.integer);
    const char *initialiser = first ? bora_cxx_initialiser(g, first) : NULL;
    const char *discriminator = bora_cxx_type(g, type->element);
    const char *label = bora_gen_literal(g, type->element, start);
    size_t alternative = first ? bora_cxx_alternative(type, first) : 0;
    bora_gen_line(g, "%s() : _member(::std::in_place_index<%zu>), _discriminator(%s)\n{",
                  bora_cxx_name(g, type->name)->last, alternative, label);
    if (initialiser)
        bora_gen_line(g, "::std::get<%zu>(_member) = %s;", alternative, initialiser);
    bora_gen_line(g, "}\n\n%s _d() const { return _discriminator; }\nvoid _d(%s d)", discriminator,
                  discriminator);
    write_setter_body(g, bora_gen_format(g, "%s::_d", type->name), "_member.index()", "");
    if (!first) {
        bora_gen_line(g, "void _default(%s d = %s)", discriminator, label);
        write_setter_body(g, bora_gen_format(g, "%s::_default", type->name), "0",
                          "_member.emplace<0>();\n");
    }
    for (size_t i = 0; i < type->member_count; i++)
        write_branch(g, type, &type->members[i], start);
}

static void return_alternative(struct bora_generator *g, const struct bora_model_type *owner,
                               const struct bora_member *member)
{
    bora_gen_line(g, "return %zu;", bora_cxx_alternative(owner, member));
}

/* The member comes first, so that a copy that throws leaves the discriminator as it was. */
static void write_union_fields(struct bora_generator *g, const struct bora_model_type *type)
{
    const char *discriminator = bora_cxx_type(g, type->element);
    bora_gen_line(g, "static size_t _alternative(%s d)\n{", discriminator);
    bora_gen_switch(g, type, "d", return_alternative);
    bora_gen_line(g, "return 0;\n}\n\n::std::variant<::std::monostate");
    for (size_t i = 0; i < type->member_count; i++)
        bora_gen_line(g, "    , %s", bora_cxx_member_type(g, type, &type->members[i]));
    bora_gen_line(g, "    > _member;\n%s _discriminator;", discriminator);
}

void bora_cxx_write_class(struct bora_generator *g, const struct bora_model_type *type)
{
    bool is_union = type->kind == BORA_KIND_UNION;
    bora_gen_line(g, "class %s%s%s {\npublic:", bora_cxx_name(g, type->name)->last,
                  type->base ? " : public " : "", type->base ? bora_cxx_type(g, type->base) : "");
    (is_union ? write_union_interface : write_struct_interface)(g, type);
    bora_gen_template(g, type,
                      "\nBORA_CXX_COMPARABLE($)\n\nprivate:\n"
                      "template <class> friend struct ::bora::cxx::Serialiser;\n");
    (is_union ? write_union_fields : write_struct_fields)(g, type);
    bora_gen_line(g, "};");
}
