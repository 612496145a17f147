/* Reads and writes hashed TypeIdentifiers and TypeInformation (XTypes, Annex B). Any thread. */
#pragma once

#include <bora/description.h>
#include <bora/type_objects.h>

#include "api/types/cdr/member.h"

/* Type kinds, and the other discriminators of a TypeIdentifier. Each small form's large one
 * follows it. */
enum {
    BORA_TK_NONE = 0x00,
    BORA_TK_ALIAS = 0x30,
    BORA_TK_ENUM = 0x40,
    BORA_TK_BITMASK = 0x41,
    BORA_TK_STRUCTURE = 0x51,
    BORA_TK_UNION = 0x52,
    BORA_TK_BITSET = 0x53,
    BORA_TK_SEQUENCE = 0x60,
    BORA_TK_ARRAY = 0x61,
    BORA_TK_MAP = 0x62,
    BORA_TI_STRING = 0x70,
    BORA_TI_WSTRING = 0x72,
    BORA_TI_SEQUENCE = 0x80,
    BORA_TI_ARRAY = 0x90,
    BORA_TI_MAP = 0xa0,
    BORA_TI_COMPONENT = 0xb0,
    BORA_EK_MINIMAL = 0xf1,
    BORA_EK_COMPLETE = 0xf2,
    BORA_EK_BOTH = 0xf3,
};

enum {
    BORA_MEMBER_DISCARDS = 0x01, /* TRY_CONSTRUCT1 alone */
    BORA_MEMBER_EXTERNAL = 0x04,
    BORA_MEMBER_OPTIONAL = 0x08,
    BORA_MEMBER_MUST_UNDERSTAND = 0x10,
    BORA_MEMBER_KEY = 0x20,
    BORA_MEMBER_DEFAULT = 0x40,
};

enum {
    BORA_TYPE_FINAL = 0x01,
    BORA_TYPE_APPENDABLE = 0x02,
    BORA_TYPE_MUTABLE = 0x04,
    BORA_TYPE_NESTED = 0x08,
    BORA_TYPE_HASHES_IDS = 0x10,
};

/* The bits of an index into bora_type_information's arrays. */
enum {
    BORA_FORM_COMPLETE = 1,
    BORA_FORM_OLD_OBJECTS = 2,
    BORA_FORMS = 4,
};

/* The TypeKind of a primitive or of a type that has an object. */
uint8_t bora_type_kind(enum bora_kind kind);

/* The kind that a TypeKind stands for. False if Bora has no such kind. */
bool bora_kind_of(uint32_t type_kind, enum bora_kind *kind);

/* A kind in BORA_FORM_OLD_OBJECTS, which has no int8 or uint8. */
static inline enum bora_kind bora_without_int8(enum bora_kind kind)
{
    return kind == BORA_KIND_INT8    ? BORA_KIND_CHAR
           : kind == BORA_KIND_UINT8 ? BORA_KIND_OCTET
                                     : kind;
}

/* Whether this kind's own struct in a TypeObject is appendable. The others are final. */
static inline bool bora_object_is_delimited(enum bora_kind kind, bool complete)
{
    return kind == BORA_KIND_BITMASK || kind == BORA_KIND_BITSET ||
           (kind == BORA_KIND_ARRAY && complete);
}

/* Also orders type objects, which start with their ids. */
int bora_type_id_compare(const void *one, const void *other);

void bora_type_id_put(bora_cdr_writer *out, const bora_type_id *id);

/* False if it is malformed or is no hash. */
bool bora_type_id_get(bora_cdr_reader *in, bora_type_id *id);

/* NULL if there is none. */
const bora_type_object *bora_library_find(const bora_type_library *library, const bora_type_id *id);

static inline const bora_type_object *bora_own_object(const bora_type_information *type,
                                                      unsigned form)
{
    return &type->library->objects[type->objects[form]];
}

/* A TypeIdentifierWithSize. */
void bora_put_id_with_size(bora_cdr_writer *out, const bora_type_object *object);

/* Writes TypeInformation, which counts dependencies and leaves it to the lookup service to list
 * them. `form` is that of the minimal object, and does not change the size. */
void bora_information_put(bora_cdr_writer *out, const bora_type_information *type, unsigned form);

/* Finds the minimal and complete identifiers in a peer's TypeInformation, or zeroes one that is not
 * there. False if it has neither. */
bool bora_information_get(const uint8_t *bytes, size_t size, bora_type_id ids[2]);
