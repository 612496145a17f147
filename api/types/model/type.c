/* Making types, and the rules that every type must keep, whichever front end it came from. */
#include "api/types/model/build.h"

#include <endian.h>
#include <inttypes.h>
#include <md5.h>
#include <string.h>

#include "api/types/model/extent.h"
#include "api/types/model/layout.h"

/* An entry in a type's list of the structs and unions that contain it. */
struct bora_model_user {
    struct bora_model_type *type;
    struct bora_model_user *next;
};

void bora_md5(const void *bytes, size_t size, void *hash, size_t hash_size)
{
    MD5_CTX md5;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&md5);
    MD5Update(&md5, bytes, size);
    MD5Final(digest, &md5);
    memcpy(hash, digest, hash_size);
}

uint32_t bora_name_hash(const char *name)
{
    uint32_t hash;
    bora_md5(name, strlen(name), &hash, sizeof hash);
    return le32toh(hash);
}

const char *bora_unscoped(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

struct bora_member *bora_find_member(const struct bora_model_type *type, const char *name,
                                     size_t length)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (strncmp(type->members[i].name, name, length) == 0 && !type->members[i].name[length])
            return &type->members[i];
    }
    return NULL;
}

struct bora_model_type *bora_flatten(const struct bora_model_type *type, uint64_t *count)
{
    uint64_t product = 1;
    for (type = bora_resolve(type); type->kind == BORA_KIND_ARRAY;
         type = bora_resolve(type->element)) {
        for (size_t i = 0; i < type->dimension_count; i++)
            product = bora_extent_product(product, type->dimensions[i]);
    }
    if (count)
        *count = product;
    return (struct bora_model_type *)type;
}

struct bora_model_type *bora_element_of(const struct bora_model_type *collection)
{
    collection = bora_resolve(collection);
    return collection->kind == BORA_KIND_ARRAY ? bora_flatten(collection, NULL)
                                               : bora_resolve(collection->element);
}

struct bora_model_type *bora_aggregate_in(const struct bora_model_type *type)
{
    while (type && !bora_is_aggregate(type))
        type = type->element;
    return (struct bora_model_type *)type;
}

bool bora_is_delimited(const struct bora_model_type *collection)
{
    const struct bora_model_type *element = bora_element_of(collection);
    if (!element->is_map_entry)
        return !bora_is_primitive(element);
    /* Fast CDR 2's rule, since Fast DDS is the peer that has maps. The standard's would also
     * delimit one whose keys are strings, or whose values are enums or bitmasks. */
    const struct bora_model_type *value = bora_resolve(element->members[1].type);
    return !bora_is_primitive(value) && value->kind != BORA_KIND_ENUM &&
           value->kind != BORA_KIND_BITMASK;
}

bool bora_has_size_header(const struct bora_model_type *resolved)
{
    return bora_is_collection(resolved)
               ? bora_is_delimited(resolved)
               : bora_is_aggregate(resolved) && resolved->extensibility != BORA_FINAL;
}

bool bora_is_indirect(const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    return (member->optional || member->external) && !(bora_is_string(type) && !type->bound);
}

struct bora_member bora_discriminator_of(const struct bora_model_type *type)
{
    return (struct bora_member){.name = "_d", .type = type->element, .where = type->where};
}

const struct bora_literal *bora_find_literal(const struct bora_model_type *type, int32_t value)
{
    for (size_t i = 0; i < type->literal_count; i++) {
        if (type->literals[i].value == value)
            return &type->literals[i];
    }
    return NULL;
}

const struct bora_member *bora_select(const struct bora_model_type *type, __int128 discriminator)
{
    const struct bora_member *fallback = NULL;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        for (size_t j = 0; j < member->label_count; j++) {
            if (member->labels[j].integer == discriminator)
                return member;
        }
        if (member->is_default)
            fallback = member;
    }
    return fallback;
}

struct bora_model_type *bora_model_new(struct bora_model *model, enum bora_kind kind,
                                       const char *name, struct bora_location where)
{
    struct bora_model_type *type = bora_model_allocate(model, sizeof *type);
    type->kind = kind;
    type->name = name;
    type->wire_name = name;
    type->where = where;
    return type;
}

struct bora_member *bora_model_add_member(struct bora_model *model, struct bora_model_type *type,
                                          struct bora_location where)
{
    if (type->member_count == BORA_MODEL_MAX_MEMBERS)
        bora_model_fail(model, where, "'%s' has more than %d members", type->name,
                        BORA_MODEL_MAX_MEMBERS);
    type->members =
        bora_model_extend(model, type->members, type->member_count, sizeof *type->members);
    struct bora_member *member = &type->members[type->member_count++];
    member->where = where;
    return member;
}

void bora_model_inherit(struct bora_model *model, struct bora_model_type *type,
                        struct bora_model_type *base, struct bora_location where)
{
    type->base = base;
    for (size_t i = 0; i < base->member_count; i++) {
        struct bora_member *member = bora_model_add_member(model, type, where);
        *member = base->members[i];
        member->inherited++;
    }
}

static void require_defined(struct bora_model *model, const struct bora_model_type *type,
                            struct bora_location where)
{
    if (!type->defined)
        bora_model_fail(model, where,
                        "'%s' is not defined yet, so it can only be in a sequence, or be "
                        "@optional or @external",
                        type->name);
}

static void check_members(struct bora_model *model, struct bora_model_type *type)
{
    struct bora_table names = {0};
    struct bora_table ids = {0};
    for (size_t i = 0; i < type->member_count; i++) {
        struct bora_member *member = &type->members[i];
        if (!bora_is_indirect(member))
            require_defined(model, member->type, member->where);
        void **name = bora_table_slot(model, &names, member->name);
        if (*name)
            bora_model_fail(model, member->where, "'%s' already has a member '%s'", type->name,
                            member->name);
        *name = member;
        void **id = bora_table_slot(model, &ids, bora_model_format(model, "%" PRIu32, member->id));
        if (*id)
            bora_model_fail(model, member->where, "'%s' has the same id as '%s', %" PRIu32,
                            member->name, ((struct bora_member *)*id)->name, member->id);
        *id = member;
        if (member->id < bora_first_member_id(type))
            bora_model_fail(model, member->where, "'%s' has the discriminator's id, 0",
                            member->name);
        type->keyed |= member->key;
        if (!member->name_hash)
            member->name_hash = bora_name_hash(member->name);
    }
}

/* Gives traits to a type and to all that contain it. Types can be recursive, so one that is already
 * defined may gain some later. Each gains any trait once. */
static void spread_traits(struct bora_model *model, struct bora_model_type *type, unsigned traits)
{
    struct bora_model_user first = {type, NULL};
    for (struct bora_model_user *pending = &first; pending;) {
        struct bora_model_type *next = pending->type;
        pending = pending->next;
        if ((next->traits & traits) == traits)
            continue;
        next->traits |= traits;
        for (const struct bora_model_user *user = next->users; user; user = user->next) {
            struct bora_model_user *entry = bora_model_allocate(model, sizeof *entry);
            *entry = (struct bora_model_user){user->type, pending};
            pending = entry;
        }
    }
}

static void gather_traits(struct bora_model *model, struct bora_model_type *type)
{
    unsigned traits = type->traits;
    type->traits = 0;
    if (type->extensibility != BORA_FINAL)
        traits |= BORA_PREFERS_XCDR2;
    if (type->extensibility == BORA_MUTABLE)
        traits |= BORA_HAS_PARAMETERS;
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].optional)
            traits |= BORA_PREFERS_XCDR2 | BORA_HAS_PARAMETERS;
        struct bora_model_type *part = bora_aggregate_in(type->members[i].type);
        if (!part)
            continue;
        traits |= part->traits;
        struct bora_model_user *user = bora_model_allocate(model, sizeof *user);
        *user = (struct bora_model_user){type, part->users};
        part->users = user;
    }
    spread_traits(model, type, traits & BORA_NEEDS_XCDR2 ? traits | BORA_PREFERS_XCDR2 : traits);
}

struct bora_model_type *bora_model_define(struct bora_model *model, struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_ALIAS || type->kind == BORA_KIND_ARRAY)
        require_defined(model, type->element, type->where);
    if (type->kind == BORA_KIND_ENUM || type->kind == BORA_KIND_BITMASK ||
        type->kind == BORA_KIND_BITSET)
        type->width = type->bound <= 8 ? 1 : type->bound <= 16 ? 2 : type->bound <= 32 ? 4 : 8;
    for (size_t i = 0; i < type->literal_count; i++) {
        struct bora_literal *literal = (struct bora_literal *)&type->literals[i];
        if (!literal->name_hash)
            literal->name_hash = bora_name_hash(literal->name);
    }
    if (bora_is_aggregate(type)) {
        check_members(model, type);
        gather_traits(model, type);
    }
    bora_lay_out(type);
    bora_model_check_depth(model, type->where, type->layout.depth, "types");
    if (type->layout.size > BORA_MODEL_MAX_TYPE_SIZE)
        bora_model_fail(model, type->where, "this type takes more than %u MiB",
                        BORA_MODEL_MAX_TYPE_SIZE >> 20);
    type->defined = true;
    type->order = model->definitions++;
    return type;
}

size_t bora_primitive_width(enum bora_kind kind)
{
    static const uint8_t widths[] = {
        [BORA_KIND_BOOL] = 1,    [BORA_KIND_OCTET] = 1,   [BORA_KIND_CHAR] = 1,
        [BORA_KIND_WCHAR] = 2,   [BORA_KIND_INT8] = 1,    [BORA_KIND_UINT8] = 1,
        [BORA_KIND_INT16] = 2,   [BORA_KIND_UINT16] = 2,  [BORA_KIND_INT32] = 4,
        [BORA_KIND_UINT32] = 4,  [BORA_KIND_INT64] = 8,   [BORA_KIND_UINT64] = 8,
        [BORA_KIND_FLOAT32] = 4, [BORA_KIND_FLOAT64] = 8, [BORA_KIND_FLOAT128] = 16,
    };
    return widths[kind];
}

struct bora_model_type *bora_model_primitive(struct bora_model *model, enum bora_kind kind,
                                             bool other_form)
{
    struct bora_model_type **shared = &model->primitives[kind][other_form];
    if (!*shared) {
        *shared = bora_model_new(model, kind, NULL, (struct bora_location){0});
        (*shared)->width = kind == BORA_KIND_WCHAR && other_form ? 4 : bora_primitive_width(kind);
        (*shared)->sized_name = other_form && kind >= BORA_KIND_INT16 && kind <= BORA_KIND_UINT64;
        bora_model_define(model, *shared);
    }
    return *shared;
}

struct bora_model_type *bora_model_string(struct bora_model *model, enum bora_kind kind,
                                          uint32_t bound, bool wchar32, struct bora_location where)
{
    struct bora_model_type *type = bora_model_new(model, kind, NULL, where);
    type->bound = bound;
    type->width = kind == BORA_KIND_STRING ? 1 : wchar32 ? 4 : 2;
    return bora_model_define(model, type);
}

struct bora_model_type *bora_model_sequence(struct bora_model *model,
                                            struct bora_model_type *element, uint32_t bound,
                                            struct bora_location where)
{
    struct bora_model_type *type = bora_model_new(model, BORA_KIND_SEQUENCE, NULL, where);
    type->element = element;
    type->bound = bound;
    return bora_model_define(model, type);
}

struct bora_model_type *bora_model_map_entry(struct bora_model *model, const char *name,
                                             struct bora_model_type *key,
                                             struct bora_model_type *value,
                                             struct bora_location where)
{
    struct bora_model_type *entry = bora_model_new(model, BORA_KIND_STRUCT, name, where);
    entry->is_map_entry = entry->nested = true;
    *bora_model_add_member(model, entry, where) = (struct bora_member){"key", key, where};
    *bora_model_add_member(model, entry, where) =
        (struct bora_member){"value", value, where, .id = 1};
    return entry;
}

void bora_model_add_bitfield(struct bora_model *model, struct bora_model_type *type,
                             struct bora_bitfield field)
{
    if (!field.name_hash)
        field.name_hash = bora_name_hash(field.name);
    BORA_MODEL_APPEND(model, type->bitfields, type->bitfield_count, field);
}

struct bora_model_type *bora_model_array(struct bora_model *model, struct bora_model_type *element,
                                         const uint32_t *dimensions, size_t count,
                                         struct bora_location where)
{
    struct bora_model_type *type = bora_model_new(model, BORA_KIND_ARRAY, NULL, where);
    type->element = element;
    type->dimensions = dimensions;
    type->dimension_count = count;
    return bora_model_define(model, type);
}
