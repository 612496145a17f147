/* What api/tools/idl/c/key.c generates, done from the model instead. */
#include "api/types/payload/key.h"

#include <bora/cdr/key.h>

#include "api/types/model/keys.h"

bool bora_open_scalars(bora_cdr_reader *in, const struct bora_model_type *type,
                       const struct bora_model_type **element, uint64_t *count)
{
    bora_cdr_reader scanned = *in;
    BORA_TRY(bora_scan(&scanned, type, NULL));
    uint32_t length = 0;
    BORA_TRY(!in->xcdr2 || !bora_has_size_header(type) || bora_cdr_get_uint(in, 4, &length));
    *element = bora_flatten(type, count);
    if (type->kind == BORA_KIND_SEQUENCE) {
        BORA_TRY(bora_cdr_get_uint(in, 4, &length));
        *element = bora_resolve(type->element);
        *count = length;
    }
    return true;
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
    const struct bora_model_type *element;
    uint64_t count;
    BORA_TRY(bora_open_scalars(in, type, &element, &count));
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
            rank = bora_key_rank(type, declared++);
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
