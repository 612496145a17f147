/* The views and drafts of a header, and their accessors. */
#include "api/tools/idl/backend/serialiser.h"
#include "api/tools/idl/c/generator.h"

/* One member, or a union's discriminator. */
struct accessor {
    const struct bora_model_type *owner;
    const struct bora_member *member;
    const struct bora_model_type *type; /* resolved */
    size_t position;
};

void bora_c_write_view_types(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_template(
        g, type,
        bora_gen_format(g,
                        "typedef struct $_view {\nbora_view source;\nuint32_t at[%zu];\n"
                        "} $_view;\n\n"
                        "typedef struct $_draft {\n$_view view;\n} $_draft;\n",
                        bora_gen_position_count(type)));
}

static const char *name_of(struct bora_generator *g, const struct accessor *accessor,
                           const char *verb)
{
    return bora_c_derive(g, accessor->owner,
                         bora_gen_format(g, "%s_%s", verb, accessor->member->name));
}

/* `result` ends with a space or a star. */
static void open_reading(struct bora_generator *g, const struct accessor *accessor,
                         const char *result, const char *verb)
{
    bora_gen_line(g, "static inline %s%s(const %s *view)\n{", result, name_of(g, accessor, verb),
                  bora_c_derive(g, accessor->owner, "view"));
}

static void open_editing(struct bora_generator *g, const struct accessor *accessor,
                         const char *result)
{
    bora_gen_line(g, "static inline %s %s(%s *draft)\n{", result, name_of(g, accessor, "edit"),
                  bora_c_derive(g, accessor->owner, "draft"));
}

static const char *default_of(struct bora_generator *g, const struct accessor *accessor)
{
    struct bora_value usual = {.integer = accessor->type->default_literal};
    const struct bora_value *given = accessor->member->defaults;
    return bora_gen_literal(g, accessor->type, given ? *given : usual);
}

static void write_scalar(struct bora_generator *g, const struct accessor *accessor)
{
    const struct bora_model_type *type = accessor->member->type;
    const char *value = bora_c_declare(g, type, "value", false);
    bool is_long_double = accessor->type->kind == BORA_KIND_FLOAT128;
    const char *suffix = is_long_double ? "_long_double" : "";
    const char *arguments =
        is_long_double ? "&value"
                       : bora_gen_format(g, "%zu, &value, sizeof value", accessor->type->width);
    open_reading(g, accessor, bora_c_declare(g, type, "", false), "get");
    if (accessor->type->kind == BORA_KIND_BITSET)
        bora_gen_line(g, "%s;\nmemset(&value, 0, sizeof value);", value);
    else
        bora_gen_line(g, "%s = %s;", value, default_of(g, accessor));
    bora_gen_line(g, "bora_view_load%s(&view->source, view->at[%zu], %s);\nreturn value;\n}\n",
                  suffix, accessor->position, arguments);
    /* A discriminator has no setter, since another value could need another member. */
    if (accessor->owner->kind == BORA_KIND_UNION && accessor->position == 0)
        return;
    bora_gen_line(g,
                  "static inline bool %s(%s *draft, %s)\n{\n"
                  "return bora_view_store%s(&draft->view.source, draft->view.at[%zu], %s);\n}\n",
                  name_of(g, accessor, "set"), bora_c_derive(g, accessor->owner, "draft"), value,
                  suffix, accessor->position, arguments);
}

static void write_aggregate(struct bora_generator *g, const struct accessor *accessor)
{
    const char *view = bora_c_derive(g, accessor->type, "view");
    const char *draft = bora_c_derive(g, accessor->type, "draft");
    open_reading(g, accessor, bora_gen_format(g, "%s ", view), "get");
    bora_gen_line(g,
                  "bora_elements one = {view->source, view->at[%zu], view->at[%zu] != 0};\n"
                  "%s part = {view->source, {0}};\n"
                  "%s(&one, &part);\n"
                  "return part;\n}\n",
                  accessor->position, accessor->position, view,
                  bora_c_derive(g, accessor->type, "view_next"));
    open_editing(g, accessor, draft);
    bora_gen_line(g, "%s part = {%s(&draft->view)};\nreturn part;\n}\n", draft,
                  name_of(g, accessor, "get"));
}

/* Collections of collections, wide strings or long doubles have no accessor. */
static void write_collection(struct bora_generator *g, const struct accessor *accessor)
{
    struct bora_gen_contents contents = bora_gen_contents(g, accessor->type, NULL, "0");
    const struct bora_model_type *element = contents.element;
    const char *arguments =
        bora_gen_format(g, "&view->source, view->at[%zu], %s, %s", accessor->position,
                        contents.count, bora_is_delimited(accessor->type) ? "true" : "false");
    if (bora_is_aggregate(element) || element->kind == BORA_KIND_STRING) {
        open_reading(g, accessor, "bora_elements ", "get");
        bora_gen_line(g, "return bora_view_elements(%s);\n}\n", arguments);
    } else if (element->width && element->kind != BORA_KIND_WSTRING &&
               element->kind != BORA_KIND_FLOAT128) {
        open_reading(g, accessor, "bora_span ", "get");
        bora_gen_line(g, "return bora_view_span(%s, %zu);\n}\n", arguments, element->width);
        open_editing(g, accessor, "bora_room");
        bora_gen_line(g, "return bora_view_room(%s(&draft->view));\n}\n",
                      name_of(g, accessor, "get"));
    }
}

static void write_accessor(struct bora_generator *g, const struct bora_model_type *owner,
                           const struct bora_member *member, size_t position, bool may_be_absent)
{
    struct accessor accessor = {owner, member, bora_resolve(member->type), position};
    if (may_be_absent) {
        open_reading(g, &accessor, "bool ", "has");
        bora_gen_line(g, "return view->at[%zu] != 0;\n}\n", position);
    }
    if (bora_is_aggregate(accessor.type)) {
        write_aggregate(g, &accessor);
    } else if (bora_is_collection(accessor.type)) {
        write_collection(g, &accessor);
    } else if (accessor.type->kind == BORA_KIND_STRING) {
        open_reading(g, &accessor, "const char *", "get");
        bora_gen_line(g, "return bora_view_string(&view->source, view->at[%zu], %s);\n}\n",
                      position, default_of(g, &accessor));
    } else if (accessor.type->kind != BORA_KIND_WSTRING) {
        write_scalar(g, &accessor);
    }
}

void bora_c_write_accessors(struct bora_generator *g, const struct bora_model_type *type)
{
    bool is_union = type->kind == BORA_KIND_UNION;
    if (is_union) {
        struct bora_member *discriminator = bora_model_allocate(g->model, sizeof *discriminator);
        *discriminator = bora_discriminator_of(type);
        write_accessor(g, type, discriminator, 0, false);
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        write_accessor(g, type, member, bora_gen_position(type, member),
                       is_union || member->optional || type->extensibility != BORA_FINAL);
    }
}
