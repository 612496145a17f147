/* What a type is made of, for whatever must understand samples at run time. bora-idl writes one
 * table of rows in each source, and Bora loads its type model from them. Programs never read it.
 *
 * Types come in the order in which they were defined. Each has a row, followed by rows for its
 * details, and each member's details follow that member. */
#pragma once

#include <stdint.h>

/* Compiled programs hold these numbers, so new ones go at the end of their group. */
enum bora_kind {
    BORA_KIND_BOOL,
    BORA_KIND_OCTET,
    BORA_KIND_CHAR,
    BORA_KIND_WCHAR,
    BORA_KIND_INT8,
    BORA_KIND_UINT8,
    BORA_KIND_INT16,
    BORA_KIND_UINT16,
    BORA_KIND_INT32,
    BORA_KIND_UINT32,
    BORA_KIND_INT64,
    BORA_KIND_UINT64,
    BORA_KIND_FLOAT32,
    BORA_KIND_FLOAT64, /* the last primitive but FLOAT128 */
    BORA_KIND_STRING,
    BORA_KIND_WSTRING,
    BORA_KIND_ENUM,
    BORA_KIND_BITMASK,
    BORA_KIND_ALIAS,
    BORA_KIND_SEQUENCE,
    BORA_KIND_ARRAY,
    BORA_KIND_STRUCT,
    BORA_KIND_UNION,
    BORA_KIND_FLOAT128,
    BORA_KIND_BITSET,
};

enum bora_row_kind {
    BORA_ROW_END = 64,
    BORA_ROW_WIRE_NAME,
    BORA_ROW_DIMENSION,
    BORA_ROW_LITERAL, /* an enumerator or flag: its value, and its name with its scope */
    BORA_ROW_MEMBER,  /* its type, id and name */
    BORA_ROW_HASHED_NAME,
    BORA_ROW_LABEL,
    BORA_ROW_DEFAULT,  /* text, an integer, or the bits of a double */
    BORA_ROW_BITFIELD, /* its name; and from the lowest byte up, its position, size and kind */
};

enum bora_row_flag {
    /* Of types. */
    BORA_IS_APPENDABLE = 1 << 0,
    BORA_IS_MUTABLE = 1 << 1,
    BORA_IS_NESTED = 1 << 2,
    BORA_IS_XCDR2_ONLY = 1 << 3,
    BORA_IS_WCHAR32 = 1 << 4,
    BORA_IS_VARIANT = 1 << 5, /* a copy of a struct, with other keys */
    /* Of members and enumerators. */
    BORA_IS_KEY = 1 << 6,
    BORA_IS_OPTIONAL = 1 << 7,
    BORA_IS_EXTERNAL = 1 << 8,
    BORA_IS_MUST_UNDERSTAND = 1 << 9,
    BORA_IS_DEFAULT = 1 << 10,
    /* Of types again. */
    BORA_IS_MAP_ENTRY = 1 << 11,
};

typedef struct bora_description {
    uint16_t kind; /* a bora_kind or a bora_row_kind */
    uint16_t flags;
    int32_t link;     /* in rows from here, to the element, discriminator or base; 0 for none */
    int64_t number;   /* a type's bound */
    const void *text; /* a type's name; wchar_t for a wide string's default, and otherwise char */
} bora_description;
