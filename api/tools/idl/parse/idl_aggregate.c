/* Structs and unions. */
#include "api/tools/idl/parse/idl.h"

#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/literal.h"
#include "api/tools/idl/parse/msg.h"
#include "api/tools/idl/parse/omission.h"

static const char *parse_text(struct bora_cursor *argument)
{
    const struct bora_model_type *string =
        bora_model_string(argument->model, BORA_KIND_STRING, 0, false, argument->at->where);
    const char *text = bora_parse_value(argument, string, false).text;
    bora_expect(argument, ")");
    return text;
}

static void take_id(struct bora_idl_parser *parser, const struct bora_model_type *type,
                    struct bora_member *member, struct bora_annotations *annotations)
{
    int64_t id = member == type->members ? bora_first_member_id(type) : (int64_t)member[-1].id + 1;
    struct bora_cursor argument;
    if (bora_take_annotation(annotations, BORA_AT_HASHID, false, &argument)) {
        const char *text = argument.at ? parse_text(&argument) : "";
        member->hashed_name = *text ? text : member->name;
        member->has_hashid = true;
    } else if (!bora_take_integer(annotations, BORA_AT_ID, 0, BORA_MODEL_MAX_MEMBER_ID, &id) &&
               parser->hash_ids) {
        member->hashed_name = member->name;
    }
    member->id = member->hashed_name
                     ? bora_name_hash(member->hashed_name) & BORA_MODEL_MAX_MEMBER_ID
                     : (uint32_t)id;
    if (member->id > BORA_MODEL_MAX_MEMBER_ID)
        bora_model_fail(parser->cursor.model, member->where, "the id of '%s' is above %d",
                        member->name, BORA_MODEL_MAX_MEMBER_ID);
}

/* ROS 2 writes the default of a collection as a string that holds a list. */
static void take_default(struct bora_member *member, struct bora_annotations *annotations)
{
    struct bora_cursor argument;
    if (!bora_take_annotation(annotations, BORA_AT_DEFAULT, true, &argument))
        return;
    struct bora_location where = argument.at->where;
    if (member->optional)
        bora_unsupported(argument.model, "'%s' is @optional, so it cannot have a @default",
                         member->name);
    if (bora_idl_of(argument.model)->unsupported)
        return;
    if (bora_is_collection(bora_resolve(member->type))) {
        bora_parse_msg_default(argument.model, member, parse_text(&argument), where);
        return;
    }
    struct bora_value *value = bora_model_allocate(argument.model, sizeof *value);
    *value = bora_parse_value(&argument, member->type, false);
    bora_expect(&argument, ")");
    member->defaults = value;
    member->default_count = 1;
}

/* Each declarator gets its own copy of the annotations. */
static struct bora_member *parse_member(struct bora_idl_parser *parser,
                                        struct bora_model_type *owner, struct bora_model_type *type,
                                        struct bora_annotations annotations)
{
    struct bora_member *member =
        bora_model_add_member(parser->cursor.model, owner, parser->cursor.at->where);
    member->name = bora_parse_declarator(parser, &type);
    member->type = type;
    member->external = bora_take_flag(&annotations, BORA_AT_EXTERNAL);
    bool in_struct = owner->kind == BORA_KIND_STRUCT;
    if (in_struct) {
        member->key = bora_take_flag(&annotations, BORA_AT_KEY);
        member->optional = bora_take_flag(&annotations, BORA_AT_OPTIONAL);
        member->must_understand = bora_take_flag(&annotations, BORA_AT_MUST_UNDERSTAND);
    }
    if (member->key && member->optional)
        bora_model_fail(parser->cursor.model, member->where,
                        "'%s' is part of a key, so it cannot be @optional", member->name);
    take_id(parser, owner, member, &annotations);
    take_default(member, &annotations);
    bora_finish_data_annotations(&annotations, in_struct ? "a member" : "a member of a union");
    return member;
}

static void parse_base(struct bora_idl_parser *parser, struct bora_model_type *type)
{
    struct bora_cursor *cursor = &parser->cursor;
    if (cursor->at[0].kind == BORA_TOKEN_WORD && cursor->at[1].kind == BORA_TOKEN_WORD &&
        !bora_accept(cursor, "truncatable"))
        bora_accept(cursor, "public");
    struct bora_location where = cursor->at->where;
    const char *name;
    const struct bora_symbol *symbol = bora_expect_symbol(cursor, &name);
    if (symbol->kind != BORA_SYMBOL_TYPE || !symbol->type->defined ||
        bora_resolve(symbol->type)->kind != BORA_KIND_STRUCT)
        bora_model_fail(cursor->model, where, "'%s' is not a struct that has been defined", name);
    bora_model_inherit(cursor->model, type, bora_resolve(symbol->type), where);
}

/* Passes what a valuetype has besides its state, if that is next. */
static bool parse_behaviour(struct bora_idl_parser *parser)
{
    struct bora_cursor ahead = parser->cursor;
    if (bora_parse_inner_definition(parser))
        return true;
    bora_parse_annotations(&ahead);
    bool is_behaviour = bora_token_is(ahead.at, "attribute") || bora_token_is(ahead.at, "readonly");
    bool is_state = bora_token_is(ahead.at, "public") || bora_token_is(ahead.at, "private");
    for (; !is_state && ahead.at->kind != BORA_TOKEN_END && !bora_token_is(ahead.at, ";");
         ahead.at++)
        is_behaviour |= bora_token_is(ahead.at, "(");
    if (is_behaviour) {
        bora_skip_to(&parser->cursor, ";");
        parser->cursor.at++;
    }
    return is_behaviour;
}

static void parse_struct_body(struct bora_idl_parser *parser, struct bora_model_type *type,
                              bool is_value)
{
    struct bora_cursor *cursor = &parser->cursor;
    while (!bora_accept(cursor, "}")) {
        if (bora_parse_key_pragma(parser) || (is_value && parse_behaviour(parser)))
            continue;
        struct bora_annotations annotations = bora_parse_all_annotations(cursor, ";");
        if (is_value && (bora_accept(cursor, "public") || bora_accept(cursor, "private")))
            bora_parse_more_annotations(cursor, &annotations);
        struct bora_model_type *common = bora_parse_type(parser, &annotations);
        /* A valuetype may hold itself, by a reference that can be null. */
        if (is_value && !common->defined && !annotations.names[BORA_AT_OPTIONAL] &&
            !annotations.names[BORA_AT_EXTERNAL]) {
            bora_unsupported(cursor->model,
                             "a valuetype that refers to one not yet defined is not supported");
            common = bora_model_primitive(cursor->model, BORA_KIND_OCTET, false);
        }
        do {
            /* RTI Connext marks an external member with a star. */
            bool is_pointer = bora_accept(cursor, "*");
            parse_member(parser, type, common, annotations)->external |= is_pointer;
        } while (bora_accept(cursor, ","));
        bora_expect(cursor, ";");
    }
}

static void parse_discriminator(struct bora_idl_parser *parser, struct bora_model_type *type)
{
    struct bora_cursor *cursor = &parser->cursor;
    bora_expect(cursor, "switch");
    bora_expect(cursor, "(");
    struct bora_annotations annotations = bora_parse_annotations(cursor);
    bora_finish_data_annotations(&annotations, "a discriminator");
    struct bora_location where = cursor->at->where;
    type->element = bora_parse_type(parser, &annotations);
    if (!bora_can_discriminate(bora_resolve(type->element)))
        bora_model_fail(cursor->model, where,
                        "a discriminator must be an integer, character, boolean, enum or bitmask");
    bora_expect(cursor, ")");
}

/* Fills in the labels of `branch`. `seen` holds those of the whole union. */
static void parse_labels(struct bora_cursor *cursor, const struct bora_model_type *type,
                         struct bora_table *seen, struct bora_member *branch)
{
    struct bora_model *model = cursor->model;
    struct bora_value *labels = NULL;
    do {
        struct bora_location where = cursor->at->where;
        const char *label = "default";
        if (bora_accept(cursor, "default")) {
            branch->is_default = true;
        } else {
            bora_expect(cursor, "case");
            labels = bora_model_extend(model, labels, branch->label_count, sizeof *labels);
            labels[branch->label_count] = bora_parse_value(cursor, type->element, false);
            label = bora_model_format(model, "%llx",
                                      (unsigned long long)labels[branch->label_count++].integer);
        }
        void **slot = bora_table_slot(model, seen, label);
        if (*slot)
            bora_model_fail(model, where, "'%s' already has this label", type->name);
        *slot = model;
        bora_expect(cursor, ":");
    } while (bora_token_is(cursor->at, "case") || bora_token_is(cursor->at, "default"));
    branch->labels = labels;
}

static void parse_union_body(struct bora_idl_parser *parser, struct bora_model_type *type)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_table seen = {0};
    do {
        struct bora_annotations annotations = bora_parse_all_annotations(cursor, ";");
        struct bora_member branch = {0};
        parse_labels(cursor, type, &seen, &branch);
        bora_parse_more_annotations(cursor, &annotations);
        struct bora_model_type *member_type = bora_parse_type(parser, &annotations);
        struct bora_member *member = parse_member(parser, type, member_type, annotations);
        member->labels = branch.labels;
        member->label_count = branch.label_count;
        member->is_default = branch.is_default;
        bora_expect(cursor, ";");
    } while (!bora_accept(cursor, "}"));
}

/* The type that an earlier forward declaration made, or else a new one. */
static struct bora_model_type *declare(struct bora_cursor *cursor, enum bora_kind kind)
{
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    const char *name = bora_idl_scoped(model, cursor->scope, bora_expect_name(cursor), where);
    const struct bora_symbol *earlier = bora_table_get(&bora_idl_of(model)->symbols, name);
    if (earlier && earlier->kind == BORA_SYMBOL_TYPE && earlier->type->kind == kind &&
        (!earlier->type->defined || bora_token_is(cursor->at, ";")))
        return earlier->type;
    struct bora_model_type *type = bora_model_new(model, kind, name, where);
    bora_idl_bind_type(model, type);
    return type;
}

static void take_extensibility(struct bora_model *model, struct bora_model_type *type,
                               struct bora_annotations *annotations)
{
    const struct bora_idl_options *options = &bora_idl_of(model)->options;
    enum bora_extensibility usual = options->appendable ? BORA_APPENDABLE : options->extensibility;
    type->extensibility =
        bora_take_extensibility(annotations, type->base ? type->base->extensibility : usual);
    if (type->base && !type->base->omitted && type->extensibility != type->base->extensibility)
        bora_model_fail(model, type->where, "'%s' must have the extensibility of its base",
                        type->name);
}

struct bora_model_type *bora_parse_aggregate(struct bora_idl_parser *parser, enum bora_kind kind,
                                             struct bora_annotations *annotations)
{
    struct bora_model *model = parser->cursor.model;
    struct bora_location where = parser->cursor.at->where;
    bool is_value = bora_token_is(parser->cursor.at - 1, "valuetype");
    struct bora_model_type *type = declare(&parser->cursor, kind);
    if (bora_token_is(parser->cursor.at, ";")) {
        /* The definition's annotations are those that count. */
        *annotations = (struct bora_annotations){.context = annotations->context};
        bora_idl_declare(model, BORA_DECLARES_FORWARD, type->name, type, where);
        return type;
    }

    struct bora_idl_parser inner = *parser;
    const char *outer = bora_begin_definition(model);
    type->where = where;
    if (kind == BORA_KIND_UNION)
        parse_discriminator(&inner, type);
    else if (bora_accept(&inner.cursor, ":"))
        parse_base(&inner, type);
    if (is_value)
        bora_skip_to(&inner.cursor, "{"); /* further bases have no state */
    take_extensibility(model, type, annotations);
    type->traits = bora_take_representation(annotations);
    type->nested = bora_take_nested(annotations, parser->nested);
    type->hashes_ids = inner.hash_ids = bora_take_autoid(annotations, parser->hash_ids);
    inner.cursor.scope = type->name;

    bora_expect(&inner.cursor, "{");
    if (kind == BORA_KIND_UNION)
        parse_union_body(&inner, type);
    else
        parse_struct_body(&inner, type, is_value);
    parser->cursor.at = inner.cursor.at;
    type->omitted = bora_end_definition(model, outer);
    if (bora_idl_of(model)->options.ros)
        bora_idl_name_for_ros(model, type);
    bora_idl_define(model, type);
    bora_apply_key_pragmas(parser, type);
    return type;
}
