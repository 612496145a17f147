/* Payloads that hold only a key, for generated code. The standard form is the type with its other
 * members left out. The flat form, which some peers need, is the bare key members in order of id.
 */
#include <bora/cdr/key.h>

/* The key must fill the payload, but for padding, or else one form could pass for the other. */
static bool hash_form(const bora_cdr_keyed_type *type, bora_cdr_reader in,
                      uint8_t hash[BORA_KEY_HASH_SIZE])
{
    bora_cdr_reader scanned = in;
    BORA_TRY(in.flat || type->scan(&scanned, NULL));

    bora_cdr_key key;
    bora_cdr_key_begin(&key);
    BORA_TRY(type->hash(&key, &in));
    BORA_TRY(in.end - (in.flat ? in.at : scanned.at) < 4);
    bora_cdr_key_end(&key, type->digest, hash);
    return true;
}

bool bora_cdr_open_key(const bora_cdr_keyed_type *type, const void *payload, size_t size,
                       bora_cdr_reader *in, uint8_t hash[BORA_KEY_HASH_SIZE])
{
    BORA_TRY(bora_cdr_begin(in, payload, size, type->kind, type->xcdr2_only));
    in->keys_only = true;
    if (hash_form(type, *in, hash))
        return true;
    in->flat = true;
    return bora_cdr_may_be_flat(in, type->kind) && hash_form(type, *in, hash);
}

bool bora_cdr_copy_numbers(bora_cdr_writer *out, bora_cdr_reader *in, size_t width, size_t count)
{
    size_t size = width * count;
    if (size == 0)
        return true;
    size_t start = bora_cdr_reserve(out, width, size);
    return out->measuring ? bora_cdr_skip(in, width, size)
                          : bora_cdr_get(in, width, out->body + start, size, width);
}

bool bora_cdr_copy_counted(bora_cdr_writer *out, bora_cdr_reader *in, size_t width,
                           size_t per_number)
{
    uint32_t length = 0;
    BORA_TRY(bora_cdr_get_uint(in, 4, &length));
    bora_cdr_put_uint(out, 4, length);
    return bora_cdr_copy_numbers(out, in, width, length / per_number);
}

/* `flatten` says both that the payload has only keys, and that the copy is to be flat. */
static size_t copy_key(const bora_cdr_keyed_type *type, const void *payload, size_t size,
                       bool flatten, void *key, size_t capacity)
{
    bora_cdr_reader in;
    if (!bora_cdr_begin(&in, payload, size, type->kind, type->xcdr2_only))
        return 0;
    in.keys_only = flatten;
    bora_cdr_reader again = in;
    bora_cdr_writer out = bora_cdr_measuring(in.xcdr2, false);
    if (!type->copy(&out, &in, flatten))
        return 0;
    size_t key_size = bora_cdr_measured(&out);
    if (key_size <= capacity) {
        out = bora_cdr_writing(in.xcdr2, key, key_size);
        type->copy(&out, &again, flatten);
        bora_cdr_written(&out, type->kind);
    }
    return key_size;
}

size_t bora_cdr_extract_key(const bora_cdr_keyed_type *type, const void *payload, size_t size,
                            void *key, size_t capacity)
{
    return copy_key(type, payload, size, false, key, capacity);
}

size_t bora_cdr_flatten_key(const bora_cdr_keyed_type *type, const void *key, size_t size,
                            void *flat, size_t capacity)
{
    return copy_key(type, key, size, true, flat, capacity);
}
