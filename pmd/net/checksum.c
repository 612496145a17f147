#include "pmd/net/checksum.h"

#include "pmd/os/inlining.h"

#include <string.h>

typedef uint64_t block __attribute__((vector_size(32)));
typedef uint64_t half_block __attribute__((vector_size(16)));

/* Sums the 32-bit words of an even size of at least one block.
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
    for (const uint8_t *end = bytes + (size & -(2 * sizeof(block))); bytes != end;
         bytes += 2 * sizeof(block)) {
        block first, second;
        memcpy(&first, bytes, sizeof first);
        memcpy(&second, bytes + sizeof first, sizeof second);
        wholes += first + second;
        uppers += (first >> 32) + (second >> 32);
    }
    if (size & sizeof(block)) {
        block words;
        memcpy(&words, bytes, sizeof words);
        wholes += words;
        uppers += words >> 32;
    }
    block sums = wholes - (uppers << 32) + uppers;
    half_block halves = (half_block){sums[0], sums[1]} + (half_block){sums[2], sums[3]};
    return halves[0] + halves[1];
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint64_t add_blocks_avx2(const uint8_t *bytes, size_t size)
{
    return add_blocks(bytes, size);
}
#endif

BORA_NOINLINE static uint64_t add_any(const uint8_t *bytes, size_t size)
{
    uint64_t sum = size % 2 ? htobe16((uint16_t)(bytes[--size] << 8)) : 0;
    if (size >= sizeof(block))
        return sum + add_blocks(bytes, size);
    for (size_t at = 0; at < size; at += 2)
        sum += htobe16(bora_net_get16(bytes + at));
    return sum;
}

uint64_t bora_checksum_raw(const uint8_t *bytes, size_t size)
{
#ifdef __x86_64__
    if (size >= sizeof(block) && size % 2 == 0 && __builtin_cpu_supports("avx2"))
        return add_blocks_avx2(bytes, size);
#endif
    return add_any(bytes, size);
}
