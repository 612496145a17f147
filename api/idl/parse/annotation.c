#include "api/idl/parse/annotation.h"

#include <strings.h>

#include "api/idl/parse/expression.h"

static const char *const names[BORA_AT_COUNT] = {
    [BORA_AT_APPENDABLE] = "appendable",
    [BORA_AT_AUTOID] = "autoid",
    [BORA_AT_BIT_BOUND] = "bit_bound",
    [BORA_AT_DATA_REPRESENTATION] = "data_representation",
    [BORA_AT_DEFAULT] = "default",
    [BORA_AT_DEFAULT_LITERAL] = "default_literal",
    [BORA_AT_EXTENSIBILITY] = "extensibility",
    [BORA_AT_EXTERNAL] = "external",
    [BORA_AT_FINAL] = "final",
    [BORA_AT_HASHID] = "hashid",
    [BORA_AT_ID] = "id",
    [BORA_AT_KEY] = "key",
    [BORA_AT_MUST_UNDERSTAND] = "must_understand",
    [BORA_AT_MUTABLE] = "mutable",
    [BORA_AT_NESTED] = "nested",
    [BORA_AT_NON_SERIALIZED] = "non_serialized",
    [BORA_AT_OPTIONAL] = "optional",
    [BORA_AT_POSITION] = "position",
    [BORA_AT_TRY_CONSTRUCT] = "try_construct",
    [BORA_AT_VALUE] = "value",
};

static void skip_arguments(struct bora_cursor *cursor)
{
    for (size_t open = bora_accept(cursor, "("); open; cursor->at++) {
        if (cursor->at->kind == BORA_TOKEN_END)
            bora_expected(cursor, "')'");
        open += bora_token_is(cursor->at, "(");
        open -= bora_token_is(cursor->at, ")");
    }
}

void bora_parse_more_annotations(struct bora_cursor *cursor, struct bora_annotations *annotations)
{
    /* "@annotation" starts a declaration. */
    while (bora_token_is(cursor->at, "@") && !bora_token_is(cursor->at + 1, "annotation")) {
        const struct bora_token *name = ++cursor->at;
        bora_expect_name(cursor);
        /* In "@key ::a::B b", the scope belongs to the type. */
        while (!cursor->at->spaced && bora_accept(cursor, "::"))
            bora_expect_name(cursor);
        for (size_t i = 0; cursor->at == name + 1 && i < BORA_AT_COUNT; i++) {
            if (strcasecmp(name->text, names[i]) != 0)
                continue;
            if (annotations->names[i])
                bora_model_fail(cursor->model, name->where, "@%s is given twice", names[i]);
            annotations->names[i] = name;
        }
        skip_arguments(cursor);
    }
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
            bora_model_fail(argument->model, name->where, "@%s needs a value", names[which]);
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

static enum bora_extensibility parse_extensibility(struct bora_cursor *argument)
{
    /* The later names are those of XTypes 1.1. */
    static const char *const kinds[] = {
        "FINAL",
        "APPENDABLE",
        "MUTABLE",
        "FINAL_EXTENSIBILITY",
        "EXTENSIBLE_EXTENSIBILITY",
        "MUTABLE_EXTENSIBILITY",
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (bora_accept(argument, kinds[i])) {
            bora_expect(argument, ")");
            return (enum bora_extensibility)(i % 3);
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
    bool hash = bora_accept(&argument, "HASH");
    if (!hash && !bora_accept(&argument, "SEQUENTIAL"))
        bora_expected(&argument, "HASH or SEQUENTIAL");
    bora_expect(&argument, ")");
    return hash;
}

unsigned bora_take_representation(struct bora_annotations *annotations)
{
    struct bora_cursor argument;
    if (!bora_take_annotation(annotations, BORA_AT_DATA_REPRESENTATION, true, &argument))
        return 0;
    struct bora_location where = argument.at->where;
    bool xcdr1 = false;
    bool xcdr2 = false;
    do {
        if (bora_accept(&argument, "XCDR1") || bora_accept(&argument, "XCDR"))
            xcdr1 = true;
        else if (bora_accept(&argument, "XCDR2"))
            xcdr2 = true;
        else if (!bora_accept(&argument, "XML"))
            bora_expected(&argument, "XCDR1, XCDR2 or XML");
    } while (bora_accept(&argument, "|"));
    bora_expect(&argument, ")");
    if (!xcdr1 && !xcdr2)
        bora_model_fail(argument.model, where, "the XML representation is not supported");
    return xcdr1 ? 0 : BORA_NEEDS_XCDR2;
}

void bora_finish_annotations(struct bora_annotations *annotations, const char *what)
{
    struct bora_model *model = annotations->context.model;
    const struct bora_token *name = annotations->names[BORA_AT_TRY_CONSTRUCT];
    struct bora_cursor argument;
    if (bora_take_annotation(annotations, BORA_AT_TRY_CONSTRUCT, false, &argument) &&
        !(argument.at && bora_accept(&argument, "DISCARD")))
        bora_model_fail(model, name->where, "@try_construct is supported only with DISCARD");
    annotations->names[BORA_AT_NESTED] = NULL;
    for (size_t i = 0; i < BORA_AT_COUNT; i++) {
        if (annotations->names[i])
            bora_model_fail(model, annotations->names[i]->where, "@%s is not supported on %s",
                            names[i], what);
    }
}
