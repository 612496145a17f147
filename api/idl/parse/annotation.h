/* Annotations. What one means depends on what follows it, so they are noted first and read later.
 * Those that have no bearing on the wire are skipped. */
#pragma once

#include "api/idl/parse/cursor.h"

enum bora_annotation {
    BORA_AT_APPENDABLE,
    BORA_AT_AUTOID,
    BORA_AT_BIT_BOUND,
    BORA_AT_DATA_REPRESENTATION,
    BORA_AT_DEFAULT,
    BORA_AT_DEFAULT_LITERAL,
    BORA_AT_EXTENSIBILITY,
    BORA_AT_EXTERNAL,
    BORA_AT_FINAL,
    BORA_AT_HASHID,
    BORA_AT_ID,
    BORA_AT_KEY,
    BORA_AT_MUST_UNDERSTAND,
    BORA_AT_MUTABLE,
    BORA_AT_NESTED,
    BORA_AT_NON_SERIALIZED,
    BORA_AT_OPTIONAL,
    BORA_AT_POSITION,
    BORA_AT_TRY_CONSTRUCT,
    BORA_AT_VALUE,
    BORA_AT_COUNT,
};

struct bora_annotations {
    struct bora_cursor context;
    const struct bora_token *names[BORA_AT_COUNT]; /* those that have not been taken */
};

struct bora_annotations bora_parse_annotations(struct bora_cursor *cursor);
/* Adds any that come next. */
void bora_parse_more_annotations(struct bora_cursor *cursor, struct bora_annotations *annotations);

/* Takes an annotation, if it is there. `argument` is then at its value, to be followed by
 * bora_expect(argument, ")"); or, unless `needs_value`, its `at` may be NULL. */
bool bora_take_annotation(struct bora_annotations *annotations, enum bora_annotation which,
                          bool needs_value, struct bora_cursor *argument);

/* Whether it is there, and not with the value FALSE. */
bool bora_take_flag(struct bora_annotations *annotations, enum bora_annotation which);

/* Leaves `value` alone if it is not there. */
bool bora_take_integer(struct bora_annotations *annotations, enum bora_annotation which,
                       int64_t least, int64_t most, int64_t *value);

enum bora_extensibility bora_take_extensibility(struct bora_annotations *annotations,
                                                enum bora_extensibility otherwise);

/* Whether member ids are hashes of names. */
bool bora_take_autoid(struct bora_annotations *annotations, bool otherwise);

/* The traits that @data_representation asks for. */
unsigned bora_take_representation(struct bora_annotations *annotations);

/* Fails if any is left, since ignoring it could change the wire unnoticed. */
void bora_finish_annotations(struct bora_annotations *annotations, const char *what);
