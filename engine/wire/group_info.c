#include "engine/wire/group_info.h"

#include "engine/wire/bytes.h"

#include <md5.h>
#include <stdlib.h>

/* The standard orders ids as if their bytes were a little-endian signed integer. */
static int compare(const void *one, const void *other)
{
    int32_t a = (int32_t)__builtin_bswap32(*(const uint32_t *)one);
    int32_t b = (int32_t)__builtin_bswap32(*(const uint32_t *)other);
    return (a > b) - (a < b);
}

static void add_word(MD5_CTX *md5, uint32_t word)
{
    uint8_t bytes[4];
    bora_store32_big(bytes, word);
    MD5Update(md5, bytes, sizeof bytes);
}

uint32_t bora_group_digest(uint32_t *entities, size_t count)
{
    if (!count)
        return 0;
    qsort(entities, count, sizeof *entities, compare);
    MD5_CTX md5;
    MD5Init(&md5);
    add_word(&md5, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        add_word(&md5, entities[i]);
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Final(digest, &md5);
    return bora_load32(digest, false);
}
