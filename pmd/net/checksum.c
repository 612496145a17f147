#include "pmd/net/checksum.h"

#include <string.h>

typedef uint64_t block __attribute__((vector_size(32)));

/* Sums the 32-bit words of an even size of at least one block, in host order.
 *
 * Each lane adds whole words, wrapping, and their upper halves apart. The difference gives the sum
 * of the lower halves, so no carry has to be followed. */
static inline __attribute__((always_inline)) uint64_t add_blocks(const uint8_t *bytes, size_t size)
{
    static const uint64_t masks[] = {0, 0, 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    /* What the blocks leave over is the end of one that overlaps them. */
    block wholes, mask;
    memcpy(&wholes, bytes + size - sizeof(block), sizeof wholes);
    memcpy(&mask, (const uint8_t *)masks + size % sizeof(block), sizeof mask);
    wholes &= mask;
    block uppers = wholes >> 32;
#pragma GCC unroll 2
    for (const uint8_t *end = bytes + (size - size % sizeof(block)); bytes != end;
         bytes += sizeof(block)) {
        block words;
        memcpy(&words, bytes, sizeof words);
        wholes += words;
        uppers += words >> 32;
    }
    block sums = wholes - (uppers << 32) + uppers;
    return sums[0] + sums[1] + sums[2] + sums[3];
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint64_t add_blocks_avx2(const uint8_t *bytes, size_t size)
{
    return add_blocks(bytes, size);
}
#endif

static uint64_t add_words(const uint8_t *bytes, size_t size)
{
    if (size < sizeof(block)) {
        uint64_t sum = 0;
        for (size_t at = 0; at < size; at += 2)
            sum += htobe16(bora_net_get16(bytes + at));
        return sum;
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return add_blocks_avx2(bytes, size);
#endif
    return add_blocks(bytes, size);
}

/* Words are added in host order and swapped once at the end (RFC 1071 2.B). */
uint16_t bora_checksum_sum(const uint8_t *bytes, size_t size)
{
    uint64_t sum = add_words(bytes, size & ~(size_t)1);
    if (size & 1)
        sum += htobe16((uint16_t)(bytes[size - 1] << 8));
    return be16toh(bora_checksum_fold(sum));
}
