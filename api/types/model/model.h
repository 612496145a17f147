/* The type model: what a type is, with its layout in memory and on the wire. Types come from IDL,
 * from the description of a generated type, from a peer's type objects, or from any code that calls
 * build.h.
 *
 * A model owns everything that it points to. One thread loads it; any number may then read it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bora/description.h>

#define BORA_MODEL_MAX_MEMORY (256u << 20) /* bytes in one model */
#define BORA_MODEL_MAX_DEPTH 64            /* of modules, types, includes and so on */
#define BORA_MODEL_MAX_NAME 255            /* bytes in a name with its scope */
#define BORA_MODEL_MAX_MEMBERS 4096        /* inherited ones included; enumerators too */
#define BORA_MODEL_MAX_MEMBER_ID 0x0fffffff
#define BORA_MODEL_MAX_TYPE_SIZE (256u << 20) /* bytes in a C type */

enum bora_extensibility {
    BORA_FINAL,
    BORA_APPENDABLE,
    BORA_MUTABLE,
};

struct bora_model_file {
    const char *path;
    const char *stem; /* without its root or extension, such as "std_msgs/msg/Header" */
    struct bora_model_include *includes;
    struct bora_model_file *next;
};

struct bora_model_include {
    const struct bora_model_file *file;
    struct bora_model_include *next;
};

struct bora_location {
    struct bora_model_file *file;
    uint32_t line;   /* 0 in a text that has no lines */
    uint32_t column; /* in characters */
};

/* The type that a value belongs to says which field holds it. */
struct bora_value {
    __int128 integer; /* also booleans, characters and enumerators */
    double real;
    const char *text;
    const wchar_t *wide_text;
};

/* An enumerator, or a flag and its position. */
struct bora_literal {
    const char *name;
    const char *scoped_name;
    uint32_t name_hash; /* as a member's */
    int32_t value;
    struct bora_location where;
};

/* A named part of a bitset. */
struct bora_bitfield {
    const char *name;
    uint32_t name_hash; /* as a member's */
    uint8_t position;
    uint8_t bits;
    enum bora_kind holder; /* a boolean, octet or integer */
};

struct bora_member {
    const char *name;
    struct bora_model_type *type;
    struct bora_location where;
    /* Computed when its type is defined, unless already set. A peer's minimal type object gives
     * only this hash, and `name` is then made up. */
    uint32_t name_hash;
    uint32_t id;
    const char *hashed_name; /* what `id` is the hash of, or NULL */
    bool has_hashid;         /* it has @hashid itself, rather than its type having @autoid */
    bool key;
    bool optional;
    bool external;
    bool must_understand;
    unsigned inherited; /* from how many bases up */
    size_t offset;      /* in the C type */

    /* One value, or one for each element of an array or sequence. */
    const struct bora_value *defaults;
    size_t default_count;

    /* In a union. */
    const struct bora_value *labels;
    size_t label_count;
    bool is_default;
};

/* The most bytes that a value takes, by its offset modulo 8. */
struct bora_extent {
    uint64_t from[8];
};

#define BORA_EXTENT_UNBOUNDED ((uint64_t)1 << 40)

/* What follows from a type's definition. */
struct bora_layout {
    size_t size; /* of the C type, on an LP64 host */
    size_t alignment;
    struct bora_extent wire[2]; /* XCDR1, XCDR2 */
    uint64_t min_wire_size;
    size_t first_alignment[2]; /* the least that its first byte on the wire can need */
    size_t number_width;       /* if plain: the width of all its numbers, or 0 if they differ */
    unsigned depth;
    unsigned weight;     /* roughly the steps that serialising it takes */
    bool plain;          /* its memory is its wire form, and any bytes are a value */
    bool fixed_size[2];  /* every value takes exactly `wire`, in XCDR1 and in XCDR2 */
    bool always_valid;   /* in XCDR1, it has a fixed size and any bytes are a value */
    bool heap;           /* it can point to allocated memory */
    bool zero_default;   /* zeroed memory is its default value */
    bool refers_forward; /* to a type that was not yet defined, so it may be recursive */
};

/* Traits that a struct or union shares with all that contain it. */
#define BORA_PREFERS_XCDR2 1u
#define BORA_NEEDS_XCDR2 2u    /* by @data_representation */
#define BORA_HAS_PARAMETERS 4u /* some member has an XCDR1 header */

struct bora_model_type {
    enum bora_kind kind;
    enum bora_extensibility extensibility;
    const char *name;      /* with its scope, such as "demo::msg::Header"; NULL if anonymous */
    const char *wire_name; /* as announced */
    struct bora_location where;
    bool defined; /* not just declared */
    bool nested;  /* never the type of a topic */
    bool hashes_ids;
    /* A map is a sequence of these: a final struct of a key and a value. */
    bool is_map_entry;
    /* What a peer declared, such as "keyed union", if this empty struct only stands in for it. */
    const char *unsupported;
    const char *omitted; /* why it is left out of the declarations, or NULL */
    unsigned traits;
    unsigned order; /* how many types the model defined before it */

    /* Of an alias, sequence or array; a union's discriminator. */
    struct bora_model_type *element;
    /* A string's or sequence's bound, 0 if it has none; an enum's, bitmask's or bitset's bits. */
    uint32_t bound;
    bool sized_name; /* an integer written as int16 and not as short, which shows in C names */
    /* Bytes on the wire of a primitive, enum, bitmask or bitset, or of a string's characters. */
    size_t width;

    const uint32_t *dimensions;
    size_t dimension_count;

    const struct bora_literal *literals;
    size_t literal_count;
    int32_t default_literal;

    const struct bora_bitfield *bitfields; /* by position, inherited ones included */
    size_t bitfield_count;

    struct bora_model_type *base;
    struct bora_member *members; /* the base's come first */
    size_t member_count;

    /* Whether any member is marked as a key. If none is, all are when the struct is itself a key.
     * The rest is set only for a struct that is keyed or part of a key. */
    bool keyed;
    bool has_key_list;
    bool flat_key;           /* a key payload has no headers, and is in order of id */
    const size_t *key_order; /* indices of the key members, by id */
    size_t key_count;
    struct bora_extent key_extent;  /* as hashed */
    struct bora_extent key_wire[2]; /* in a key payload: XCDR1, XCDR2 */
    /* A `#pragma keylist` that names a member's members gives it a copy of its struct with those
     * keys. This numbers the copies from 1. */
    unsigned variant;

    struct bora_layout layout;
    struct bora_model_user *users; /* the structs and unions that contain it */
};

struct bora_model;

/* A model that fails once it needs more than `max_memory` bytes. NULL if out of memory. */
struct bora_model *bora_model_create(size_t max_memory);
void bora_model_destroy(struct bora_model *model);

/* Adds a generated type and what it contains. The model refers to the description's texts.
 * Fails with -EINVAL or -ENOMEM, and the model is then good only for its error. */
int bora_model_import(struct bora_model *model, const bora_description *description,
                      const struct bora_model_type **type);

/* "FILE:LINE:COLUMN: cause", on one line with no control characters. */
const char *bora_model_error(const struct bora_model *model);

/* The first `hash_size` bytes, at most 16, of the MD5 of some bytes. */
void bora_md5(const void *bytes, size_t size, void *hash, size_t hash_size);

/* The first four bytes of a name's MD5, as a little-endian number (XTypes 7.3.1.2.1.1). */
uint32_t bora_name_hash(const char *name);

/* The last part of a scoped name. */
const char *bora_unscoped(const char *name);

/* The member whose name is the first `length` bytes of `name`, or NULL. */
struct bora_member *bora_find_member(const struct bora_model_type *type, const char *name,
                                     size_t length);

/* Bytes on the wire, by the standard. */
size_t bora_primitive_width(enum bora_kind kind);

/* Looks through aliases. */
static inline struct bora_model_type *bora_resolve(const struct bora_model_type *type)
{
    while (type->kind == BORA_KIND_ALIAS)
        type = type->element;
    return (struct bora_model_type *)type;
}

/* Looks through aliases and arrays, and gives how many elements that makes. */
struct bora_model_type *bora_flatten(const struct bora_model_type *type, uint64_t *count);

/* What an array or sequence holds, resolved, and with an array of arrays flattened. */
struct bora_model_type *bora_element_of(const struct bora_model_type *collection);

/* The struct or union that a type is or holds, through any aliases and collections; or NULL. */
struct bora_model_type *bora_aggregate_in(const struct bora_model_type *type);

/* Whether XCDR2 prefixes an array or sequence with its size. */
bool bora_is_delimited(const struct bora_model_type *collection);

/* Whether XCDR2 prefixes a value of any resolved type with its size (a DHEADER). */
bool bora_has_size_header(const struct bora_model_type *resolved);

/* Whether the C member points to its value. An unbounded string needs no second pointer. */
bool bora_is_indirect(const struct bora_member *member);

/* A union's discriminator, as the member that a mutable union sends first. */
struct bora_member bora_discriminator_of(const struct bora_model_type *type);

/* An enum's enumerator with this value, or NULL. */
const struct bora_literal *bora_find_literal(const struct bora_model_type *type, int32_t value);

/* The member that a discriminator selects, or NULL. */
const struct bora_member *bora_select(const struct bora_model_type *type, __int128 discriminator);

static inline bool bora_is_primitive(const struct bora_model_type *resolved)
{
    return resolved->kind <= BORA_KIND_FLOAT64 || resolved->kind == BORA_KIND_FLOAT128;
}

static inline bool bora_is_byte(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_OCTET || resolved->kind == BORA_KIND_UINT8;
}

static inline bool bora_is_string(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_STRING || resolved->kind == BORA_KIND_WSTRING;
}

/* A primitive, enum, bitmask or bitset. */
static inline bool bora_is_scalar(const struct bora_model_type *resolved)
{
    return resolved->width && !bora_is_string(resolved);
}

static inline bool bora_is_collection(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_SEQUENCE || resolved->kind == BORA_KIND_ARRAY;
}

static inline bool bora_is_aggregate(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_STRUCT || resolved->kind == BORA_KIND_UNION;
}

static inline bool bora_is_map(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_SEQUENCE && resolved->element->is_map_entry;
}

static inline struct bora_model_type *bora_map_key(const struct bora_model_type *map)
{
    return map->element->members[0].type;
}

static inline struct bora_model_type *bora_map_value(const struct bora_model_type *map)
{
    return map->element->members[1].type;
}

static inline bool bora_is_signed_kind(enum bora_kind kind)
{
    return kind == BORA_KIND_INT8 || kind == BORA_KIND_INT16 || kind == BORA_KIND_INT32 ||
           kind == BORA_KIND_INT64 || kind == BORA_KIND_ENUM;
}

static inline bool bora_is_signed(const struct bora_model_type *resolved)
{
    return bora_is_signed_kind(resolved->kind);
}

static inline bool bora_can_hold_bitfield(enum bora_kind kind)
{
    return kind <= BORA_KIND_UINT64 && kind != BORA_KIND_CHAR && kind != BORA_KIND_WCHAR;
}

/* Extracts a field's value from the bits of its bitset. */
static inline __int128 bora_bitfield_value(const struct bora_bitfield *field, uint64_t bits)
{
    bits <<= 64 - field->position - field->bits;
    if (bora_is_signed_kind(field->holder))
        return (int64_t)bits >> (64 - field->bits);
    return bits >> (64 - field->bits);
}

/* The bits of its bitset that a field takes. */
static inline uint64_t bora_bitfield_mask(const struct bora_bitfield *field)
{
    return UINT64_MAX >> (64 - field->bits) << field->position;
}

static inline bool bora_can_discriminate(const struct bora_model_type *resolved)
{
    return resolved->kind < BORA_KIND_FLOAT32 || resolved->kind == BORA_KIND_ENUM ||
           resolved->kind == BORA_KIND_BITMASK;
}

static inline bool bora_is_real(const struct bora_model_type *resolved)
{
    return resolved->kind == BORA_KIND_FLOAT32 || resolved->kind == BORA_KIND_FLOAT64 ||
           resolved->kind == BORA_KIND_FLOAT128;
}

/* The id that a first member has unless it says otherwise. A mutable union's discriminator is 0. */
static inline uint32_t bora_first_member_id(const struct bora_model_type *type)
{
    return type->kind == BORA_KIND_UNION && type->extensibility == BORA_MUTABLE;
}

/* For a struct that is keyed or part of a key. If it marks no member as a key, all of them are. */
static inline bool bora_is_in_key(const struct bora_model_type *type,
                                  const struct bora_member *member)
{
    return member->key || !type->keyed;
}

/* The least alignment that a member's first byte can need, in a final or appendable struct. */
static inline size_t bora_first_alignment(const struct bora_member *member, bool xcdr2)
{
    if (member->optional)
        return xcdr2 ? 1 : 4;
    return member->type->layout.first_alignment[xcdr2];
}

static inline bool bora_must_understand(const struct bora_member *member)
{
    return member->key || member->must_understand;
}

/* The value of an integer, boolean, character, enum or bitmask, from its bits on the wire. */
static inline __int128 bora_as_integer(const struct bora_model_type *resolved, uint64_t bits)
{
    switch (resolved->kind) {
    case BORA_KIND_INT8:
        return (int8_t)bits;
    case BORA_KIND_INT16:
        return (int16_t)bits;
    case BORA_KIND_INT32:
    case BORA_KIND_ENUM:
        return (int32_t)bits;
    case BORA_KIND_INT64:
        return (int64_t)bits;
    default:
        return bits;
    }
}
