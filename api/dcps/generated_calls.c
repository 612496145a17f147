#include <bora/typed.h>

#include "api/dcps/error.h"
#include "api/dcps/type_calls.h"

int bora_typed_mismatch(const bora_type *given, const bora_type *expected)
{
    if (!expected)
        return bora_wait_result(-EIDRM, NULL);
    /* It formats nothing, since an inline callback may get here. */
    return bora_refuse(-EINVAL, strcmp(given->name, expected->name) == 0
                                    ? "the topic was created with another descriptor of this type"
                                    : "this call is for another type than the topic's");
}

int bora_typed_from_loan(const bora_type *type, const bora_loan *loan, void *sample)
{
    int result = 0;
    if (loan->info.kind == BORA_SAMPLE_DATA)
        result = BORA_TYPE_CALL(type, decode, loan->payload, loan->size, sample);
    else if (type->keyed)
        result = BORA_TYPE_CALL(type, decode_key, loan->key, loan->key_size, sample);
    return result == 0 ? 0 : bora_refuse_decode(result, "the loan holds no value of this type");
}

int bora_typed_loan(const bora_type *type, bora_writer *writer, const void *shape, void **payload)
{
    if (type != bora_writer_type(writer))
        return bora_typed_mismatch(type, bora_writer_type(writer));
    bora_representation representation = bora_writer_representation(writer);
    size_t size = type->measure_draft(shape, representation);
    if (size == 0)
        return bora_refuse(-EINVAL, "the shape is no value of its type");
    int result = bora_writer_loan(writer, size, payload);
    if (result < 0)
        return result;
    uint8_t unused_hash[BORA_KEY_HASH_SIZE];
    type->encode(shape, representation, *payload, size, unused_hash);
    return (int)size;
}
