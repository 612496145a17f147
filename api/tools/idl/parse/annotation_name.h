/* The annotations that bora-idl knows, and how the standards and vendors spell them. */
#pragma once

#include <stdbool.h>

/* Those that it acts on. */
enum bora_annotation {
    BORA_AT_APPENDABLE,
    BORA_AT_AUTOID,
    BORA_AT_BIT_BOUND,
    BORA_AT_BIT_SET,
    BORA_AT_DATA_REPRESENTATION,
    BORA_AT_DEFAULT,
    BORA_AT_DEFAULT_LITERAL,
    BORA_AT_DEFAULT_NESTED,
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
    BORA_AT_TOP_LEVEL,
    BORA_AT_TOPIC,
    BORA_AT_TRY_CONSTRUCT,
    BORA_AT_VALUE,
    BORA_AT_COUNT,
};

const char *bora_annotation_name(enum bora_annotation which);

/* BORA_AT_COUNT if the name is none of them. */
enum bora_annotation bora_find_annotation(const char *name);

/* Whether it is a standard's or a vendor's, and has no bearing on the wire. */
bool bora_is_ignored_annotation(const char *name);

/* The known annotation that an unknown name seems to be a misspelling of, or NULL. */
const char *bora_suggest_annotation(const char *name);
