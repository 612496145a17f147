/* The Internet checksum (RFC 1071). A sum is a host integer that more 16- or 32-bit fields can
 * simply be added to; it is folded only at the end. */
#pragma once

#include "pmd/net/wire.h"

#include <stdbool.h>
#include <stddef.h>

static inline uint16_t bora_checksum_fold(uint64_t sum)
{
    /* Adding a rotated copy leaves the end-around sum of the halves in the upper one. */
    uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);
    return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}

#define BORA_CHECKSUM_BLOCK 32

/* The sum of the 32-bit words in so many blocks, in host order, with the widest vectors there are.
 */
uint64_t bora_checksum_blocks(const uint8_t *bytes, size_t count);

/* Sums bytes that start at an even offset in their packet. */
static inline uint16_t bora_checksum_sum(const uint8_t *bytes, size_t size)
{
    /* Words are added in host order and swapped once at the end (RFC 1071 2.B). */
    uint64_t rest = bora_checksum_blocks(bytes, size / BORA_CHECKSUM_BLOCK);
    bytes += size - size % BORA_CHECKSUM_BLOCK;
    size %= BORA_CHECKSUM_BLOCK;
    for (; size >= 4; bytes += 4, size -= 4)
        rest += htobe32(bora_net_get32(bytes));
    if (size & 2)
        rest += htobe16(bora_net_get16(bytes));
    if (size & 1)
        rest += htobe16((uint16_t)(bytes[size - 1] << 8));
    return be16toh(bora_checksum_fold(rest));
}

/* Whether a sum that includes its checksum field is right. */
static inline bool bora_checksum_ok(uint64_t sum)
{
    return bora_checksum_fold(sum) == 0xffff;
}

/* What goes in the field, given the sum of everything else. */
static inline uint16_t bora_checksum_finish(uint64_t sum)
{
    return (uint16_t)~bora_checksum_fold(sum);
}

/* UDP's pseudo-header (RFC 768). */
static inline uint64_t bora_checksum_pseudo(uint32_t from, uint32_t to, uint32_t udp_length)
{
    return (uint64_t)from + to + BORA_PROTOCOL_UDP + udp_length;
}
