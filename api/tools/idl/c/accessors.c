/* The views and drafts of a header, and their accessors. */
#include "api/tools/idl/c/serialiser.h"

/* One member, or a union's discriminator. */
struct accessor {
    const struct bora_model_type *owner;
    const struct bora_member *member;
    const struct bora_model_type *type; /* resolved */
    size_t position;
};

void bora_c_write_view_types(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_template(c, type,
                    bora_c_format(c,
                                  "typedef struct $_view {\nbora_view source;\nuint32_t at[%zu];\n"
                                  "} $_view;\n\n"
                                  "typedef struct $_draft {\n$_view view;\n} $_draft;\n",
                                  bora_c_position_count(type)));
}

static const char *name_of(struct bora_c *c, const struct accessor *accessor, const char *verb)
{
    return bora_c_derive(c, accessor->owner,
                         bora_c_format(c, "%s_%s", verb, accessor->member->name));
}

/* `result` ends with a space or a star. */
static void open_reading(struct bora_c *c, const struct accessor *accessor, const char *result,
                         const char *verb)
{
    bora_c_line(c, "static inline %s%s(const %s *view)\n{", result, name_of(c, accessor, verb),
                bora_c_derive(c, accessor->owner, "view"));
}

static void open_editing(struct bora_c *c, const struct accessor *accessor, const char *result)
{
    bora_c_line(c, "static inline %s %s(%s *draft)\n{", result, name_of(c, accessor, "edit"),
                bora_c_derive(c, accessor->owner, "draft"));
}

static const char *default_of(struct bora_c *c, const struct accessor *accessor)
{
    struct bora_value usual = {.integer = accessor->type->default_literal};
    const struct bora_value *given = accessor->member->defaults;
    return bora_c_literal(c, accessor->type, given ? *given : usual);
}

static void write_scalar(struct bora_c *c, const struct accessor *accessor)
{
    const struct bora_model_type *type = accessor->member->type;
    const char *value = bora_c_declare(c, type, "value", false);
    bool is_long_double = accessor->type->kind == BORA_KIND_FLOAT128;
    const char *suffix = is_long_double ? "_long_double" : "";
    const char *arguments =
        is_long_double ? "&value"
                       : bora_c_format(c, "%zu, &value, sizeof value", accessor->type->width);
    open_reading(c, accessor, bora_c_declare(c, type, "", false), "get");
    if (accessor->type->kind == BORA_KIND_BITSET)
        bora_c_line(c, "%s;\nmemset(&value, 0, sizeof value);", value);
    else
        bora_c_line(c, "%s = %s;", value, default_of(c, accessor));
    bora_c_line(c, "bora_view_load%s(&view->source, view->at[%zu], %s);\nreturn value;\n}\n",
                suffix, accessor->position, arguments);
    /* A discriminator has no setter, since another value could need another member. */
    if (accessor->owner->kind == BORA_KIND_UNION && accessor->position == 0)
        return;
    bora_c_line(c,
                "static inline bool %s(%s *draft, %s)\n{\n"
                "return bora_view_store%s(&draft->view.source, draft->view.at[%zu], %s);\n}\n",
                name_of(c, accessor, "set"), bora_c_derive(c, accessor->owner, "draft"), value,
                suffix, accessor->position, arguments);
}

static void write_aggregate(struct bora_c *c, const struct accessor *accessor)
{
    const char *view = bora_c_derive(c, accessor->type, "view");
    const char *draft = bora_c_derive(c, accessor->type, "draft");
    open_reading(c, accessor, bora_c_format(c, "%s ", view), "get");
    bora_c_line(c,
                "bora_elements one = {view->source, view->at[%zu], view->at[%zu] != 0};\n"
                "%s part = {view->source, {0}};\n"
                "%s(&one, &part);\n"
                "return part;\n}\n",
                accessor->position, accessor->position, view,
                bora_c_derive(c, accessor->type, "view_next"));
    open_editing(c, accessor, draft);
    bora_c_line(c, "%s part = {%s(&draft->view)};\nreturn part;\n}\n", draft,
                name_of(c, accessor, "get"));
}

/* Collections of collections, wide strings or long doubles have no accessor. */
static void write_collection(struct bora_c *c, const struct accessor *accessor)
{
    struct bora_c_contents contents = bora_c_contents(c, accessor->type, NULL, "0");
    const struct bora_model_type *element = contents.element;
    const char *arguments =
        bora_c_format(c, "&view->source, view->at[%zu], %s, %s", accessor->position, contents.count,
                      bora_is_delimited(accessor->type) ? "true" : "false");
    if (bora_is_aggregate(element) || element->kind == BORA_KIND_STRING) {
        open_reading(c, accessor, "bora_elements ", "get");
        bora_c_line(c, "return bora_view_elements(%s);\n}\n", arguments);
    } else if (element->width && element->kind != BORA_KIND_WSTRING &&
               element->kind != BORA_KIND_FLOAT128) {
        open_reading(c, accessor, "bora_span ", "get");
        bora_c_line(c, "return bora_view_span(%s, %zu);\n}\n", arguments, element->width);
        open_editing(c, accessor, "bora_room");
        bora_c_line(c, "return bora_view_room(%s(&draft->view));\n}\n",
                    name_of(c, accessor, "get"));
    }
}

static void write_accessor(struct bora_c *c, const struct bora_model_type *owner,
                           const struct bora_member *member, size_t position, bool may_be_absent)
{
    struct accessor accessor = {owner, member, bora_resolve(member->type), position};
    if (may_be_absent) {
        open_reading(c, &accessor, "bool ", "has");
        bora_c_line(c, "return view->at[%zu] != 0;\n}\n", position);
    }
    if (bora_is_aggregate(accessor.type)) {
        write_aggregate(c, &accessor);
    } else if (bora_is_collection(accessor.type)) {
        write_collection(c, &accessor);
    } else if (accessor.type->kind == BORA_KIND_STRING) {
        open_reading(c, &accessor, "const char *", "get");
        bora_c_line(c, "return bora_view_string(&view->source, view->at[%zu], %s);\n}\n", position,
                    default_of(c, &accessor));
    } else if (accessor.type->kind != BORA_KIND_WSTRING) {
        write_scalar(c, &accessor);
    }
}

void bora_c_write_accessors(struct bora_c *c, const struct bora_model_type *type)
{
    bool is_union = type->kind == BORA_KIND_UNION;
    if (is_union) {
        struct bora_member *discriminator = bora_model_allocate(c->model, sizeof *discriminator);
        *discriminator = bora_discriminator_of(type);
        write_accessor(c, type, discriminator, 0, false);
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        write_accessor(c, type, member, bora_c_position(type, member),
                       is_union || member->optional || type->extensibility != BORA_FINAL);
    }
}
