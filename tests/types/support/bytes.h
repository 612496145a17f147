/* Payloads written out by hand, for Criterion tests. */
#pragma once

#include <criterion/criterion.h>
#include <errno.h>

#include "tests/types/support/catalog.h"

/* A string literal as a pointer and a size. */
#define BORA_BYTES(literal) (literal), sizeof(literal) - 1

#define BORA_XCDR1_LE "\0\1\0\0"
#define BORA_XCDR1_BE "\0\0\0\0"

static inline void bora_expect_encoding(const bora_type *type, const void *sample,
                                        bora_representation representation, const char *bytes,
                                        size_t size)
{
    struct bora_test_payload payload = bora_test_encode(type, sample, representation);
    cr_assert_eq(payload.size, size, "%s took %zu bytes", type->name, payload.size);
    cr_expect_arr_eq(payload.bytes, bytes, size, "%s", type->name);
    free(payload.bytes);
}

/* Checks and decodes, which must agree, and returns the result. */
static inline int bora_test_read(const bora_type *type, const void *payload, size_t size,
                                 void *sample)
{
    uint8_t hash[BORA_KEY_HASH_SIZE];
    int result = type->decode(payload, size, sample);
    cr_expect_eq(type->check(payload, size, hash), result, "%s", type->name);
    return result;
}

/* Writes a sample as one type and reads it as another. */
static inline int bora_test_pass(const bora_type *from, const void *sample,
                                 bora_representation representation, const bora_type *to,
                                 void *received)
{
    struct bora_test_payload payload = bora_test_encode(from, sample, representation);
    cr_assert(payload.bytes);
    int result = bora_test_read(to, payload.bytes, payload.size, received);
    free(payload.bytes);
    return result;
}
