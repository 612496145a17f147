#include <bora/typed.h>

int bora_typed_mismatch(const bora_type *given, const bora_type *expected)
{
    (void)given;
    (void)expected;
    return -EINVAL;
}

int bora_typed_loan(const bora_type *type, bora_writer *writer, const void *shape, void **payload)
{
    if (type != bora_writer_type(writer))
        return bora_typed_mismatch(type, bora_writer_type(writer));
    bora_representation representation = bora_writer_representation(writer);
    size_t size = type->measure_draft(shape, representation);
    if (size == 0)
        return -EINVAL;
    int result = bora_writer_loan(writer, size, payload);
    if (result < 0)
        return result;
    uint8_t unused_hash[BORA_KEY_HASH_SIZE];
    type->encode(shape, representation, *payload, size, unused_hash);
    return (int)size;
}
