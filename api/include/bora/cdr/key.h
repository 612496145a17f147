/* Key hashes (DDS-XTypes 1.3, 7.6.8): the key members in order of their ids, as big-endian XCDR2
 * with no struct headers. That is the hash if it can never pass 16 bytes; otherwise its MD5 is. */
#pragma once

#include <bora/cdr/reader.h>
#include <bora/cdr/writer.h>

BORA_BEGIN_DECLS

typedef struct bora_cdr_key {
    uint64_t words[8]; /* one MD5 block; whole words, so that a short key stays in registers */
    size_t size;       /* bytes of it in use */
    bool spilled;      /* earlier blocks have gone into `md5` */
    uint64_t md5[12];
} bora_cdr_key;

BORA_API void bora_cdr_key_spill(bora_cdr_key *key);
BORA_API void bora_cdr_key_digest(bora_cdr_key *key, uint8_t hash[BORA_KEY_HASH_SIZE]);

BORA_CDR_INLINE void bora_cdr_key_begin(bora_cdr_key *key)
{
    for (size_t i = 0; i < sizeof key->words / sizeof *key->words; i++)
        key->words[i] = 0;
    key->size = 0;
    key->spilled = false;
}

BORA_CDR_INLINE void bora_cdr_key_end(bora_cdr_key *key, bool digest,
                                      uint8_t hash[BORA_KEY_HASH_SIZE])
{
    if (digest) {
        bora_cdr_key_digest(key, hash);
        return;
    }
    uint64_t first = key->words[0];
    uint64_t second = key->words[1];
    memcpy(hash, &first, sizeof first);
    memcpy(hash + sizeof first, &second, sizeof second);
}

/* Adds a number of 1, 2 or 4 bytes. */
BORA_CDR_INLINE void bora_cdr_key_uint(bora_cdr_key *key, size_t width, uint32_t value)
{
    key->size = bora_cdr_align(key->size, width, true);
    if (key->size == sizeof key->words)
        bora_cdr_key_spill(key);
    key->words[key->size / 8] |= bora_cdr_load(&value, width, true) << key->size % 8 * 8;
    key->size += width;
}

/* `values` is NULL only in a draft, whose hash is not used. */
BORA_CDR_INLINE void bora_cdr_key_numbers(bora_cdr_key *key, size_t width, const void *values,
                                          size_t count, bool swap)
{
    for (size_t i = 0; values && i < count; i++) {
        uint64_t value = bora_cdr_load((const uint8_t *)values + i * width, width, swap);
        if (width == 8)
            bora_cdr_key_uint(key, 4, (uint32_t)(value >> 32));
        bora_cdr_key_uint(key, width == 8 ? 4 : width, (uint32_t)value);
    }
}

/* NULL is the empty string. */
BORA_API void bora_cdr_key_string(bora_cdr_key *key, const char *text);
BORA_API void bora_cdr_key_wstring(bora_cdr_key *key, const wchar_t *text, size_t width);

/* The rest add to a key from a payload. This one moves to the member whose position a scan put in
 * `at[index]`, and fails if the payload lacks that member. */
BORA_CDR_INLINE bool bora_cdr_seek(bora_cdr_reader *in, const uint32_t *at, size_t index)
{
    if (in->flat)
        return true;
    bora_cdr_move_to(in, at[index]);
    return at[index] != 0;
}

BORA_CDR_INLINE bool bora_cdr_hash_numbers(bora_cdr_key *key, bora_cdr_reader *in, size_t width,
                                           size_t count)
{
    BORA_TRY(bora_cdr_skip_elements(in, width, width * count));
    bora_cdr_key_numbers(key, width, bora_cdr_skipped(in, width * count), count, in->swap);
    return true;
}

BORA_CDR_INLINE bool bora_cdr_hash_enums(bora_cdr_key *key, bora_cdr_reader *in, size_t width,
                                         size_t count, bora_cdr_validator *valid)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        BORA_TRY(bora_cdr_get_enum(in, width, &value, valid));
        bora_cdr_key_uint(key, width, value);
    }
    return true;
}

/* A string with a NUL inside is refused: two instances would decode to one key. */
BORA_API bool bora_cdr_hash_string(bora_cdr_key *key, bora_cdr_reader *in, uint32_t bound);
BORA_API bool bora_cdr_hash_wstring(bora_cdr_key *key, bora_cdr_reader *in, uint32_t bound,
                                    size_t width);

/* These two copy validated numbers from one payload to another. The second copies a length first,
 * which counts `per_number` for each. */
BORA_API bool bora_cdr_copy_numbers(bora_cdr_writer *out, bora_cdr_reader *in, size_t width,
                                    size_t count);
BORA_API bool bora_cdr_copy_counted(bora_cdr_writer *out, bora_cdr_reader *in, size_t width,
                                    size_t per_number);

/* Only Cyclone DDS 0.10 sends flat keys, and it never sends a parameter list. */
BORA_CDR_INLINE bool bora_cdr_may_be_flat(const bora_cdr_reader *in, bora_cdr_extensibility kind)
{
    return in->xcdr2 || kind != BORA_CDR_MUTABLE;
}

typedef struct bora_cdr_keyed_type {
    bool (*scan)(bora_cdr_reader *in, uint32_t *at);
    bool (*hash)(bora_cdr_key *key, bora_cdr_reader *in);
    bool (*copy)(bora_cdr_writer *out, bora_cdr_reader *in, bool flat);
    bora_cdr_extensibility kind;
    bool xcdr2_only;
    bool digest;
} bora_cdr_keyed_type;

/* Validates and hashes a key payload of either form, and gives a reader at its start. */
BORA_API bool bora_cdr_open_key(const bora_cdr_keyed_type *type, const void *payload, size_t size,
                                bora_cdr_reader *in, uint8_t hash[BORA_KEY_HASH_SIZE]);

/* bora_type's functions of these names, for a generated type. */
BORA_API size_t bora_cdr_extract_key(const bora_cdr_keyed_type *type, const void *payload,
                                     size_t size, void *key, size_t capacity);
BORA_API size_t bora_cdr_flatten_key(const bora_cdr_keyed_type *type, const void *key, size_t size,
                                     void *flat, size_t capacity);

BORA_END_DECLS
