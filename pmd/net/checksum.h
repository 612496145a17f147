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

/* Sums bytes that start at an even offset in their packet, with the widest vectors there are. The
 * sum is *raw*: of words as they lie in memory, so that folded and stored it is in network order
 * (RFC 1071 2.B). Only other raw words can be added to it. */
uint64_t bora_checksum_raw(const uint8_t *bytes, size_t size);

static inline uint16_t bora_checksum_sum(const uint8_t *bytes, size_t size)
{
    return be16toh(bora_checksum_fold(bora_checksum_raw(bytes, size)));
}

/* Whether a sum that includes its checksum field is right: it would fold to all ones. */
static inline bool bora_checksum_ok(uint64_t sum)
{
    return sum % 0xffff == 0 && sum;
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
