/* C++ names and types. A name that cannot be used gains the prefix that idlcxx gives a keyword. */
#include <inttypes.h>
#include <string.h>

#include "api/tools/idl/c/scope.h"
#include "api/tools/idl/cxx/generator.h"

#define PREFIX "_cxx_"

/* Whether a macro would replace the name, or else a call of it. */
static bool is_macro(struct bora_generator *g, const char *name, bool is_called)
{
    return bora_c_use_in(&bora_cxx_reserved, name) == BORA_C_MACRO ||
           strncmp(name, "BORA_CXX_", strlen("BORA_CXX_")) == 0 ||
           (is_called && bora_c_use_in(&bora_cxx_reserved, bora_gen_format(g, "%s()", name)));
}

/* A module may add to the namespaces of the library. */
static bool is_global(struct bora_generator *g, const char *name)
{
    const struct bora_symbol *symbol = bora_table_get(&bora_idl_of(g->model)->symbols, name);
    if (strcmp(name, "bora") == 0 || strcmp(name, "dds") == 0 || strcmp(name, "org") == 0)
        return symbol && symbol->kind != BORA_SYMBOL_MODULE;
    return bora_c_use_in(&bora_cxx_reserved, name) >= BORA_C_TAG;
}

static const char *spell(struct bora_generator *g, const char *name, bool is_taken)
{
    if (bora_c_is_keyword(name) && strcmp(name, "restrict") != 0)
        return bora_gen_format(g, PREFIX "%s", name);
    if (!is_taken)
        return name;
    void **warned = bora_table_slot(g->model, &g->written, name);
    if (!*warned)
        bora_idl_warn(g->model, g->model->progress,
                      "the C++ name %s is taken, so " PREFIX "%s is used for this", name, name);
    *warned = g;
    return bora_gen_format(g, PREFIX "%s", name);
}

static bool is_class(struct bora_generator *g, const char *scoped_name)
{
    const struct bora_symbol *symbol = bora_table_get(&bora_idl_of(g->model)->symbols, scoped_name);
    return symbol && symbol->kind == BORA_SYMBOL_TYPE && !symbol->type->omitted &&
           bora_is_aggregate(symbol->type);
}

/* What is declared inside a struct or union lies beside it, and is named after both. */
static struct bora_cxx_name make_name(struct bora_generator *g, const char *scoped_name)
{
    const char *last = bora_unscoped(scoped_name);
    if (last == scoped_name)
        return (struct bora_cxx_name){"", spell(g, last, is_global(g, last))};
    const char *scope =
        bora_model_copy(g->model, scoped_name, (size_t)(last - scoped_name) - strlen("::"));
    const struct bora_cxx_name *outer = bora_cxx_name(g, scope);
    if (is_class(g, scope))
        return (struct bora_cxx_name){outer->scope,
                                      bora_gen_format(g, PREFIX "%s_%s", outer->last, last)};
    return (struct bora_cxx_name){outer->whole + strlen("::"),
                                  spell(g, last, is_macro(g, last, is_class(g, scoped_name)))};
}

const struct bora_cxx_name *bora_cxx_name(struct bora_generator *g, const char *scoped_name)
{
    struct bora_cxx_name *name = bora_table_get(g->names, scoped_name);
    if (!name) {
        name = bora_model_allocate(g->model, sizeof *name);
        *name = make_name(g, scoped_name);
        name->whole =
            bora_gen_format(g, "%s%s::%s", *name->scope ? "::" : "", name->scope, name->last);
        *bora_table_slot(g->model, g->names, scoped_name) = name;
    }
    return name;
}

const char *bora_cxx_part_name(struct bora_generator *g, const struct bora_model_type *owner,
                               const char *name)
{
    name = spell(g, name, is_macro(g, name, bora_is_aggregate(owner)));
    bool is_constructor =
        bora_is_aggregate(owner) && strcmp(name, bora_cxx_name(g, owner->name)->last) == 0;
    return is_constructor ? bora_gen_format(g, PREFIX "%s", name) : name;
}

const char *bora_cxx_type(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->name)
        return bora_cxx_name(g, type->name)->whole;
    if (bora_is_string(type))
        return type->kind == BORA_KIND_STRING ? "::std::string" : "::std::wstring";
    if (bora_is_map(type))
        return bora_gen_format(g, "::std::map<%s, %s>", bora_cxx_type(g, bora_map_key(type)),
                               bora_cxx_type(g, bora_map_value(type)));
    if (!bora_is_collection(type))
        return bora_c_primitive_name(type->kind);
    const char *text = bora_cxx_type(g, type->element);
    if (type->kind == BORA_KIND_SEQUENCE)
        return bora_gen_format(g, "::std::vector<%s>", text);
    for (size_t i = type->dimension_count; i--;)
        text = bora_gen_format(g, "::std::array<%s, %" PRIu32 ">", text, type->dimensions[i]);
    return text;
}

bool bora_cxx_is_external(const struct bora_model_type *owner, const struct bora_member *member)
{
    for (unsigned i = 0; i < member->inherited; i++)
        owner = owner->base;
    const struct bora_model_type *held = bora_flatten(member->type, NULL);
    return member->external ||
           (member->optional && bora_is_aggregate(held) && held->order >= owner->order);
}

const char *bora_cxx_member_type(struct bora_generator *g, const struct bora_model_type *owner,
                                 const struct bora_member *member)
{
    const char *type = bora_cxx_type(g, member->type);
    if (bora_cxx_is_external(owner, member))
        return bora_gen_format(g, "::dds::core::external<%s>", type);
    return member->optional ? bora_gen_format(g, "::std::optional<%s>", type) : type;
}
