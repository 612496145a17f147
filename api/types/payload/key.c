#include "api/types/payload/key.h"

#include <bora/cdr/key.h>

#include "api/types/model/keys.h"
#include "api/types/payload/writer.h"

/* Where a key member comes in order of id. */
static size_t rank_of(const struct bora_model_type *type, size_t index)
{
    size_t rank = 0;
    while (type->key_order[rank] != index)
        rank++;
    return rank;
}

static bool hash_struct(bora_cdr_key *key, bora_cdr_reader *in, const struct bora_model_type *type,
                        unsigned encoding);

static bool hash_member(bora_cdr_key *key, bora_cdr_reader *in, const struct bora_model_type *type,
                        unsigned encoding)
{
    if (type->kind == BORA_KIND_STRUCT)
        return hash_struct(key, in, type, encoding);
    if (type->kind == BORA_KIND_STRING)
        return bora_cdr_hash_string(key, in, bora_cdr_bound(type));
    if (type->kind == BORA_KIND_WSTRING)
        return bora_cdr_hash_wstring(key, in, bora_cdr_bound(type), type->width);
    /* What is left is a scalar, or a collection of them. A flat key has not been validated yet. */
    bora_cdr_reader scanned = *in;
    const struct bora_model_type *element = NULL;
    uint64_t count = 0;
    BORA_TRY(!in->flat || bora_scan(&scanned, type, NULL));
    BORA_TRY(!in->xcdr2 || !bora_has_size_header(type) || bora_cdr_skip(in, 4, 4));
    BORA_TRY(bora_read_count(in, type, &element, &count));
    bool is_sequence = type->kind == BORA_KIND_SEQUENCE;
    if (bora_has_size_header(type) && !(encoding & BORA_HASH_FAST_DDS))
        bora_cdr_key_uint(key, 4, (uint32_t)(4 * (uint64_t)is_sequence + count * element->width));
    if (is_sequence)
        bora_cdr_key_uint(key, 4, (uint32_t)count);
    if (encoding & BORA_HASH_XCDR1 && element->width == 8 && count &&
        bora_cdr_align(key->size, 4, false) % 8)
        bora_cdr_key_uint(key, 4, 0);
    return bora_cdr_hash_numbers(key, in, element->width, count);
}

static bool hash_struct(bora_cdr_key *key, bora_cdr_reader *in, const struct bora_model_type *type,
                        unsigned encoding)
{
    uint32_t at[BORA_WALK_MAX_KEYS] = {0};
    BORA_TRY(in->flat || bora_scan(in, type, at));
    for (size_t i = 0, declared = 0; i < type->key_count; i++) {
        size_t rank = i;
        if (encoding & BORA_HASH_XCDR1) {
            while (!bora_is_in_key(type, &type->members[declared]))
                declared++;
            rank = rank_of(type, declared++);
        }
        BORA_TRY(bora_cdr_seek(in, at, rank) &&
                 hash_member(key, in, bora_resolve(type->members[type->key_order[rank]].type),
                             encoding));
    }
    return true;
}

bool bora_hash_key(bora_cdr_reader *in, const struct bora_model_type *type, unsigned encoding,
                   uint8_t hash[BORA_KEY_HASH_SIZE])
{
    bora_cdr_key key;
    bora_cdr_key_begin(&key);
    BORA_TRY(hash_struct(&key, in, type, encoding));
    bool digested =
        encoding & BORA_HASH_FAST_DDS ? encoding & BORA_HASH_DIGESTED : bora_key_is_digested(type);
    bora_cdr_key_end(&key, digested || key.spilled || key.size > BORA_KEY_HASH_SIZE, hash);
    return true;
}

/* As in bora_cdr_open_key(), the key must fill the payload, or one form could pass for the other.
 */
bool bora_hash_key_payload(bora_cdr_reader in, const struct bora_model_type *type,
                           uint8_t hash[BORA_KEY_HASH_SIZE])
{
    in.keys_only = true;
    bora_cdr_reader scanned = in, flat = in;
    flat.flat = true;
    if (bora_scan(&scanned, type, NULL) && scanned.end - scanned.at < 4 &&
        bora_hash_key(&in, type, 0, hash))
        return true;
    return bora_cdr_may_be_flat(&flat, bora_encapsulation_of(type)) &&
           bora_hash_key(&flat, type, 0, hash) && flat.end - flat.at < 4;
}

/* A key's members keep the order of their declaration, whatever their order in the payload. */
static bool copy_keys(struct bora_payload_writer *writer, bora_cdr_reader *in,
                      const struct bora_member *outer, const struct bora_model_type *type)
{
    uint32_t at[BORA_WALK_MAX_KEYS] = {0};
    BORA_TRY(bora_scan(in, type, at));
    bora_write_begin(writer, outer, type, 0);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        const struct bora_model_type *part = bora_resolve(member->type);
        if (!bora_is_in_key(type, member))
            continue;
        BORA_TRY(bora_cdr_seek(in, at, rank_of(type, i)));
        BORA_TRY(part->kind == BORA_KIND_STRUCT ? copy_keys(writer, in, member, part)
                                                : bora_walk_member(in, member, &writer->visitor));
    }
    bora_write_end(writer);
    return true;
}

size_t bora_copy_key(bora_cdr_reader in, const struct bora_model_type *type, void *key, size_t size)
{
    struct bora_payload_writer writer;
    bora_write_start(&writer, in.xcdr2 ? BORA_ENCODING_XCDR2 : BORA_ENCODING_XCDR1, true, key,
                     size);
    return copy_keys(&writer, &in, NULL, type) ? bora_write_finish(&writer, type) : 0;
}

/* Members that are written outside any struct get no headers. */
static bool copy_flat_keys(struct bora_payload_writer *writer, bora_cdr_reader *in,
                           const struct bora_model_type *type)
{
    uint32_t at[BORA_WALK_MAX_KEYS] = {0};
    BORA_TRY(bora_scan(in, type, at));
    for (size_t rank = 0; rank < type->key_count; rank++) {
        const struct bora_member *member = &type->members[type->key_order[rank]];
        const struct bora_model_type *part = bora_resolve(member->type);
        BORA_TRY(bora_cdr_seek(in, at, rank));
        BORA_TRY(part->kind == BORA_KIND_STRUCT ? copy_flat_keys(writer, in, part)
                                                : bora_walk_member(in, member, &writer->visitor));
    }
    return true;
}

size_t bora_copy_flat_key(bora_cdr_reader in, const struct bora_model_type *type, void *flat,
                          size_t size)
{
    struct bora_payload_writer writer;
    bora_write_start(&writer, in.xcdr2 ? BORA_ENCODING_XCDR2 : BORA_ENCODING_XCDR1, true, flat,
                     size);
    in.keys_only = true;
    return copy_flat_keys(&writer, &in, type) ? bora_write_finish(&writer, type) : 0;
}

static void check_key_counts(struct bora_model *model, const struct bora_model_type *type,
                             struct bora_table *seen)
{
    void **slot = bora_table_slot_at(model, seen, type);
    if (*slot)
        return;
    *slot = model;
    if (type->key_count > BORA_WALK_MAX_KEYS)
        bora_model_fail(model, type->where, "'%s' has more than %d key members", type->name,
                        BORA_WALK_MAX_KEYS);
    for (size_t i = 0; i < type->key_count; i++)
        check_key_counts(model, bora_resolve(type->members[type->key_order[i]].type), seen);
}

void bora_plan_hashed_key(struct bora_model *model, struct bora_model_type *type)
{
    bora_plan_key(model, type);
    check_key_counts(model, type, &(struct bora_table){0});
}
