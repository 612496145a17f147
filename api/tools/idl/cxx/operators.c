/* The functions that compare and print values. The text is that of idlcxx's operator<<. */
#include "api/tools/idl/cxx/generator.h"

/* Whether a member of this object equals that of `other`. */
static const char *equal(struct bora_generator *g, const struct bora_model_type *owner,
                         const struct bora_member *member)
{
    const char *name = bora_cxx_part_name(g, owner, member->name);
    if (bora_cxx_is_external(owner, member))
        return bora_gen_format(g, "this->%s()._has_value_of(other.%s())", name, name);
    return bora_gen_format(g, "this->%s() == other.%s()", name, name);
}

static void require_equal(struct bora_generator *g, const struct bora_model_type *owner,
                          const struct bora_member *member)
{
    bora_gen_try(g, "%s", equal(g, owner, member));
}

static void open_comparison(struct bora_generator *g, const struct bora_model_type *type,
                            const char *sign)
{
    bora_gen_line(g, "bool %s::operator%s([[maybe_unused]] const %s &other) const\n{",
                  bora_cxx_name(g, type->name)->last, sign, bora_cxx_type(g, type));
}

static void write_equality(struct bora_generator *g, const struct bora_model_type *type)
{
    open_comparison(g, type, "==");
    if (type->kind == BORA_KIND_BITSET) {
        bora_gen_try(g, "!(*this < other) && !(other < *this)");
    } else if (type->kind == BORA_KIND_UNION) {
        bora_gen_try(g, "_d() == other._d()");
        bora_gen_switch(g, type, "_d()", require_equal);
    } else if (type->base) {
        bora_gen_try(g, "this->%s::operator==(other)", bora_cxx_type(g, type->base));
    }
    for (size_t i = 0; type->kind == BORA_KIND_STRUCT && i < type->member_count; i++) {
        if (!type->members[i].inherited)
            require_equal(g, type, &type->members[i]);
    }
    bora_gen_line(g, "return true;\n}\n");
}

/* A bitset can be the key of a map. */
static void write_order(struct bora_generator *g, const struct bora_model_type *type)
{
    open_comparison(g, type, "<");
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const char *name = bora_cxx_part_name(g, type, type->bitfields[i].name);
        bora_gen_line(g, "if (this->%s != other.%s) {\nreturn this->%s < other.%s;\n}", name, name,
                      name, name);
    }
    bora_gen_line(g, "return false;\n}\n");
}

static void print_part(struct bora_generator *g, bool is_first, const char *label,
                       const char *value)
{
    bora_gen_line(g, "::bora::cxx::print(out << \"%s%s: \", %s);", is_first ? "" : ", ", label,
                  value);
}

static void print_member(struct bora_generator *g, const struct bora_model_type *owner,
                         const struct bora_member *member)
{
    const char *name = bora_cxx_part_name(g, owner, member->name);
    bool is_first =
        owner->kind == BORA_KIND_UNION || member == owner->members || member[-1].inherited;
    print_part(g, is_first, name, bora_gen_format(g, "value.%s()", name));
}

static void print_fields(struct bora_generator *g, const struct bora_model_type *type)
{
    size_t inherited = type->base ? type->base->member_count : 0;
    bora_gen_line(g, "out << '[';");
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const char *name = bora_cxx_part_name(g, type, type->bitfields[i].name);
        print_part(g, i == 0, name, bora_gen_format(g, "+value.%s", name));
    }
    for (size_t i = inherited; i < type->member_count; i++)
        print_member(g, type, &type->members[i]);
    if (type->base && type->kind == BORA_KIND_STRUCT) {
        const char *base = bora_cxx_type(g, type->base);
        print_part(g, inherited == type->member_count, base,
                   bora_gen_format(g, "static_cast<const %s &>(value)", base));
    }
    bora_gen_line(g, "out << ']';");
}

static void print_enumerator(struct bora_generator *g, const struct bora_model_type *type)
{
    const struct bora_cxx_name *name = bora_cxx_name(g, type->name);
    bora_gen_line(g, "switch (value) {");
    for (size_t i = 0; i < type->literal_count; i++) {
        const char *last = bora_cxx_part_name(g, type, type->literals[i].name);
        bora_gen_line(g, "case %s::%s:\nout << \"%s::%s\";\nbreak;", name->whole, last, name->last,
                      last);
    }
    bora_gen_line(g, "}");
}

void bora_cxx_write_operators(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_BITSET)
        write_order(g, type);
    if (type->kind != BORA_KIND_ENUM)
        write_equality(g, type);
    bora_gen_template(g, type,
                      "void bora_print(::std::ostream &out, [[maybe_unused]] const $ &value)\n{");
    if (type->kind == BORA_KIND_ENUM)
        print_enumerator(g, type);
    else if (type->kind == BORA_KIND_UNION)
        bora_gen_switch(g, type, "value._d()", print_member);
    else
        print_fields(g, type);
    bora_gen_line(g, "}\n");
}
