#include "pmd/net/checksum.h"

#include <string.h>

typedef uint64_t block __attribute__((vector_size(BORA_CHECKSUM_BLOCK)));

/* Each lane adds whole words, wrapping, and their upper halves apart. The difference gives the sum
 * of the lower halves, so no carry has to be followed. */
static inline __attribute__((always_inline)) uint64_t add_blocks(const uint8_t *bytes, size_t count)
{
    block wholes = {0}, uppers = {0};
#pragma GCC unroll 2
    for (; count > 0; count--, bytes += sizeof(block)) {
        block words;
        memcpy(&words, bytes, sizeof words);
        wholes += words;
        uppers += words >> 32;
    }
    block sums = wholes - (uppers << 32) + uppers;
    return sums[0] + sums[1] + sums[2] + sums[3];
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint64_t add_blocks_avx2(const uint8_t *bytes, size_t count)
{
    return add_blocks(bytes, count);
}
#endif

uint64_t bora_checksum_blocks(const uint8_t *bytes, size_t count)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return add_blocks_avx2(bytes, count);
#endif
    return add_blocks(bytes, count);
}
