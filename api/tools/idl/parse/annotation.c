#include "api/tools/idl/parse/annotation.h"

#include <string.h>

#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/omission.h"
#include "api/tools/idl/parse/spelling.h"

/* In a DataRepresentationMask. */
#define XCDR1_BIT 1
#define XCDR2_BIT 4

static void skip_arguments(struct bora_cursor *cursor)
{
    if (bora_accept(cursor, "(")) {
        bora_skip_to(cursor, ")");
        cursor->at++;
    }
}

/* Gives the first token of an annotation's arguments, and how many they have. */
static size_t find_arguments(struct bora_cursor context, const struct bora_token **name)
{
    context.at = *name + 1;
    skip_arguments(&context);
    size_t count = (size_t)(context.at - *name - 1);
    *name += count ? 2 : 0;
    return count ? count - 2 : 0;
}

static bool say_the_same(struct bora_cursor context, const struct bora_token *a,
                         const struct bora_token *b)
{
    size_t count = find_arguments(context, &a);
    bool same = count == find_arguments(context, &b);
    for (size_t i = 0; same && i < count; i++)
        same = strcmp(a[i].text, b[i].text) == 0;
    return same;
}

static void check_unknown(struct bora_model *model, const struct bora_token *name)
{
    void **known = bora_table_slot(model, &bora_idl_of(model)->annotations, name->text);
    if (*known || bora_is_ignored_annotation(name->text))
        return;
    const char *meant = bora_suggest_annotation(name->text);
    if (meant)
        bora_model_fail(
            model, name->where,
            "unknown annotation @%s; did you mean @%s? If not, declare it with @annotation",
            name->text, meant);
    bora_idl_warn(model, name->where, "unknown annotation @%s is ignored", name->text);
    *known = model;
}

/* A file's own annotation hides a vendor's synonym of the same name, but never a standard one. */
static enum bora_annotation identify(struct bora_model *model, const struct bora_token *name)
{
    enum bora_annotation which = bora_find_annotation(name->text);
    if (which == BORA_AT_COUNT)
        check_unknown(model, name);
    else if (bora_table_get(&bora_idl_of(model)->annotations, name->text) &&
             !bora_spelt_alike(name->text, bora_annotation_name(which)))
        return BORA_AT_COUNT;
    return which;
}

static void note(struct bora_annotations *annotations, enum bora_annotation which,
                 const struct bora_token *name)
{
    const struct bora_token *earlier = annotations->names[which];
    if (!earlier)
        annotations->names[which] = name;
    else if (which == BORA_AT_DATA_REPRESENTATION && !annotations->other_representation)
        annotations->other_representation = name;
    else if (!say_the_same(annotations->context, earlier, name))
        bora_model_fail(annotations->context.model, name->where, "@%s is given twice",
                        bora_annotation_name(which));
}

static bool starts_declaration(const struct bora_token *at)
{
    return bora_token_is(at, "@") && at[1].kind == BORA_TOKEN_WORD &&
           bora_spelt_alike(at[1].text, "annotation");
}

static void parse_annotation(struct bora_cursor *cursor, struct bora_annotations *annotations)
{
    static const char *const vendors[] = {"DDS", "OpenDDS", "omg", "rti", "XTypes", NULL};
    bora_accept(cursor, "::");
    const struct bora_token *first = cursor->at;
    bora_expect_name(cursor);
    /* In "@key ::a::B b", the scope belongs to the type. */
    while (!cursor->at->spaced && bora_accept(cursor, "::"))
        bora_expect_name(cursor);
    const struct bora_token *name = cursor->at - 1;
    skip_arguments(cursor);
    bool is_own = name != first && !bora_find_spelling(first->text, vendors, bora_spelt_alike);
    if (is_own && !bora_table_get(&bora_idl_of(cursor->model)->annotations, name->text))
        bora_idl_warn(cursor->model, name->where, "unknown annotation @%s of %s is ignored",
                      name->text, first->text);
    enum bora_annotation which = is_own ? BORA_AT_COUNT : identify(cursor->model, name);
    if (which != BORA_AT_COUNT)
        note(annotations, which, name);
}

void bora_parse_more_annotations(struct bora_cursor *cursor, struct bora_annotations *annotations)
{
    while (!starts_declaration(cursor->at)) {
        if (bora_accept(cursor, "@"))
            parse_annotation(cursor, annotations);
        else if (bora_accept(cursor, "__dds_key")) /* CoreDX's */
            note(annotations, BORA_AT_KEY, cursor->at - 1);
        else
            break;
    }
}

static void add_comment_annotations(struct bora_annotations *annotations,
                                    const struct bora_token *token)
{
    for (const struct bora_comment_annotation *trailer = token->comment_annotations; trailer;
         trailer = trailer->next) {
        struct bora_cursor cursor = annotations->context;
        cursor.at = trailer->tokens;
        bora_parse_more_annotations(&cursor, annotations);
    }
}

struct bora_annotations bora_parse_all_annotations(struct bora_cursor *cursor, const char *end)
{
    struct bora_annotations annotations = bora_parse_annotations(cursor);
    size_t open = 0;
    for (const struct bora_token *at = annotations.context.at; at->kind != BORA_TOKEN_END; at++) {
        if ((bora_token_is(at, "}") || bora_token_is(at, ")")) && open-- == 0)
            break;
        bool ends = open == 0 && bora_token_is(at, end);
        if (open == 0 && !ends && at->comment_annotations && bora_token_is(at, ","))
            bora_model_fail(
                cursor->model, at->comment_annotations->tokens->where,
                "an annotation applies to every name of a declaration; declare this one apart");
        if (open == 0)
            add_comment_annotations(&annotations, at);
        if (ends)
            break;
        open += bora_token_is(at, "{") || bora_token_is(at, "(");
    }
    return annotations;
}

bool bora_parse_annotation_declaration(struct bora_cursor *cursor)
{
    if (!starts_declaration(cursor->at))
        return false;
    cursor->at += 2;
    skip_arguments(cursor);
    /* XTypes 1.1 declares one as an interface. */
    if (bora_accept(cursor, "local"))
        bora_expect(cursor, "interface");
    *bora_table_slot(cursor->model, &bora_idl_of(cursor->model)->annotations,
                     bora_expect_name(cursor)) = cursor->model;
    bora_skip_to(cursor, ";");
    return true;
}

struct bora_annotations bora_parse_annotations(struct bora_cursor *cursor)
{
    struct bora_annotations annotations = {.context = *cursor};
    bora_parse_more_annotations(cursor, &annotations);
    return annotations;
}

bool bora_take_annotation(struct bora_annotations *annotations, enum bora_annotation which,
                          bool needs_value, struct bora_cursor *argument)
{
    const struct bora_token *name = annotations->names[which];
    if (!name)
        return false;
    annotations->names[which] = NULL;
    *argument = annotations->context;
    argument->at = name + 1;
    if (!bora_accept(argument, "(") || bora_accept(argument, ")")) {
        if (needs_value)
            bora_model_fail(argument->model, name->where, "@%s needs a value",
                            bora_annotation_name(which));
        argument->at = NULL;
    } else if (argument->at->kind == BORA_TOKEN_WORD && bora_token_is(argument->at + 1, "=")) {
        argument->at += 2;
    }
    return true;
}

bool bora_take_flag(struct bora_annotations *annotations, enum bora_annotation which)
{
    struct bora_cursor argument;
    if (!bora_take_annotation(annotations, which, false, &argument))
        return false;
    if (!argument.at)
        return true;
    struct bora_value value = bora_parse_value(
        &argument, bora_model_primitive(argument.model, BORA_KIND_BOOL, false), false);
    bora_expect(&argument, ")");
    return value.integer;
}

bool bora_take_integer(struct bora_annotations *annotations, enum bora_annotation which,
                       int64_t least, int64_t most, int64_t *value)
{
    struct bora_cursor argument;
    if (!bora_take_annotation(annotations, which, true, &argument))
        return false;
    *value = bora_parse_integer(&argument, least, most, false);
    bora_expect(&argument, ")");
    return true;
}

/* Passes an enumerator of an annotation, which vendors write in any case, scope or quotes. */
static bool accept_choice(struct bora_cursor *argument, const char *choice)
{
    const struct bora_token *at = argument->at;
    while (at->kind == BORA_TOKEN_WORD && bora_token_is(at + 1, "::"))
        at += 2;
    if (!bora_spelt_alike(at->text, choice))
        return false;
    argument->at = at + 1;
    return true;
}

static enum bora_extensibility parse_extensibility(struct bora_cursor *argument)
{
    static const struct {
        const char *name;
        enum bora_extensibility kind;
    } spellings[] = {
        {"FINAL", BORA_FINAL},           {"FINAL_EXTENSIBILITY", BORA_FINAL},
        {"APPENDABLE", BORA_APPENDABLE}, {"APPENDABLE_EXTENSIBILITY", BORA_APPENDABLE},
        {"EXTENSIBLE", BORA_APPENDABLE}, {"EXTENSIBLE_EXTENSIBILITY", BORA_APPENDABLE},
        {"MUTABLE", BORA_MUTABLE},       {"MUTABLE_EXTENSIBILITY", BORA_MUTABLE},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        if (accept_choice(argument, spellings[i].name)) {
            bora_expect(argument, ")");
            return spellings[i].kind;
        }
    }
    bora_expected(argument, "FINAL, APPENDABLE or MUTABLE");
}

enum bora_extensibility bora_take_extensibility(struct bora_annotations *annotations,
                                                enum bora_extensibility otherwise)
{
    static const enum bora_annotation shorthands[] = {
        [BORA_FINAL] = BORA_AT_FINAL,
        [BORA_APPENDABLE] = BORA_AT_APPENDABLE,
        [BORA_MUTABLE] = BORA_AT_MUTABLE,
    };
    struct bora_cursor argument;
    bool given = bora_take_annotation(annotations, BORA_AT_EXTENSIBILITY, true, &argument);
    enum bora_extensibility result = given ? parse_extensibility(&argument) : otherwise;
    for (enum bora_extensibility kind = BORA_FINAL; kind <= BORA_MUTABLE; kind++) {
        const struct bora_token *name = annotations->names[shorthands[kind]];
        if (!bora_take_flag(annotations, shorthands[kind]))
            continue;
        if (given && result != kind)
            bora_model_fail(annotations->context.model, name->where,
                            "a type can have only one extensibility");
        given = true;
        result = kind;
    }
    return result;
}

bool bora_take_autoid(struct bora_annotations *annotations, bool otherwise)
{
    struct bora_cursor argument;
    if (!bora_take_annotation(annotations, BORA_AT_AUTOID, false, &argument))
        return otherwise;
    if (!argument.at)
        return true;
    bool hash = accept_choice(&argument, "HASH");
    if (!hash && !accept_choice(&argument, "SEQUENTIAL"))
        bora_expected(&argument, "HASH or SEQUENTIAL");
    bora_expect(&argument, ")");
    return hash;
}

bool bora_take_nested(struct bora_annotations *annotations, bool otherwise)
{
    if (annotations->names[BORA_AT_NESTED])
        otherwise = bora_take_flag(annotations, BORA_AT_NESTED);
    if (annotations->names[BORA_AT_TOP_LEVEL])
        otherwise = !bora_take_flag(annotations, BORA_AT_TOP_LEVEL);
    struct bora_cursor argument;
    return !bora_take_annotation(annotations, BORA_AT_TOPIC, false, &argument) && otherwise;
}

unsigned bora_take_representation(struct bora_annotations *annotations)
{
    struct bora_cursor argument;
    bool given = false;
    bool xcdr1 = false;
    bool xcdr2 = false;
    while (bora_take_annotation(annotations, BORA_AT_DATA_REPRESENTATION, true, &argument)) {
        given = true;
        do {
            if (argument.at->kind == BORA_TOKEN_NUMBER) {
                int64_t mask = bora_parse_integer(&argument, 0, UINT32_MAX, false);
                xcdr1 |= (mask & XCDR1_BIT) != 0;
                xcdr2 |= (mask & XCDR2_BIT) != 0;
            } else if (accept_choice(&argument, "XCDR1") || accept_choice(&argument, "XCDR")) {
                xcdr1 = true;
            } else if (accept_choice(&argument, "XCDR2")) {
                xcdr2 = true;
            } else if (!accept_choice(&argument, "XML") &&
                       !accept_choice(&argument, "UNALIGNED_CDR")) {
                bora_expected(&argument, "XCDR1, XCDR2 or XML");
            }
        } while (bora_accept(&argument, "|"));
        bora_expect(&argument, ")");
        annotations->names[BORA_AT_DATA_REPRESENTATION] = annotations->other_representation;
        annotations->other_representation = NULL;
    }
    if (given && !xcdr1 && !xcdr2)
        bora_unsupported(annotations->context.model, "it allows neither XCDR1 nor XCDR2");
    return xcdr2 && !xcdr1 ? BORA_NEEDS_XCDR2 : 0;
}

void bora_finish_annotations(struct bora_annotations *annotations, const char *what)
{
    bora_take_nested(annotations, false);
    for (enum bora_annotation which = 0; which < BORA_AT_COUNT; which++) {
        if (annotations->names[which])
            bora_model_fail(annotations->context.model, annotations->names[which]->where,
                            "@%s is not supported on %s", bora_annotation_name(which), what);
    }
}

void bora_finish_data_annotations(struct bora_annotations *annotations, const char *what)
{
    static const enum bora_annotation flags[] = {BORA_AT_EXTERNAL, BORA_AT_KEY,
                                                 BORA_AT_MUST_UNDERSTAND, BORA_AT_NON_SERIALIZED,
                                                 BORA_AT_OPTIONAL};
    static const enum bora_annotation others[] = {BORA_AT_DEFAULT, BORA_AT_HASHID, BORA_AT_ID};
    struct bora_model *model = annotations->context.model;
    struct bora_cursor argument;
    if (bora_take_annotation(annotations, BORA_AT_TRY_CONSTRUCT, false, &argument) &&
        !(argument.at && accept_choice(&argument, "DISCARD")))
        bora_unsupported(model, "@try_construct is supported only with DISCARD");
    const struct bora_token *value = annotations->names[BORA_AT_VALUE];
    if (bora_take_annotation(annotations, BORA_AT_VALUE, false, &argument))
        bora_idl_warn(model, value->where, "@value means nothing on %s; did you mean @default?",
                      what);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (bora_take_flag(annotations, flags[i]))
            bora_unsupported(model, "@%s is not supported on %s", bora_annotation_name(flags[i]),
                             what);
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (bora_take_annotation(annotations, others[i], false, &argument))
            bora_unsupported(model, "@%s is not supported on %s", bora_annotation_name(others[i]),
                             what);
    }
    bora_finish_annotations(annotations, what);
}
