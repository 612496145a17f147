/* Frame layouts, and access to their unaligned big-endian fields. */
#pragma once

#include "pmd/os/time.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* Offsets from the start of each header. */
enum {
    BORA_ETH_TO = 0,
    BORA_ETH_FROM = 6,
    BORA_ETH_TYPE = 12,
    BORA_ETH_SIZE = 14, /* without a tag */
    BORA_VLAN_SIZE = 4,

    BORA_IP_DSCP = 1, /* the upper six bits */
    BORA_IP_LENGTH = 2,
    BORA_IP_ID = 4,
    BORA_IP_FRAGMENT = 6,
    BORA_IP_TTL = 8,
    BORA_IP_PROTOCOL = 9,
    BORA_IP_CHECKSUM = 10,
    BORA_IP_FROM = 12,
    BORA_IP_TO = 16,
    BORA_IP_SIZE = 20, /* without options */

    BORA_UDP_FROM = 0,
    BORA_UDP_TO = 2,
    BORA_UDP_LENGTH = 4,
    BORA_UDP_CHECKSUM = 6,
    BORA_UDP_SIZE = 8,

    BORA_HEADERS_SIZE = BORA_ETH_SIZE + BORA_IP_SIZE + BORA_UDP_SIZE,
};

enum {
    BORA_ETHERTYPE_IP = 0x0800,
    BORA_ETHERTYPE_ARP = 0x0806,
    BORA_ETHERTYPE_VLAN = 0x8100,
    BORA_ETHERTYPE_QINQ = 0x88a8,

    BORA_IP_DONT_FRAGMENT = 0x4000,
    BORA_IP_MORE_FRAGMENTS = 0x2000,
    BORA_IP_OFFSET_MASK = 0x1fff,

    BORA_PROTOCOL_ICMP = 1,
    BORA_PROTOCOL_IGMP = 2,
    BORA_PROTOCOL_UDP = 17,
};

#define BORA_IP_ALL_HOSTS 0xe0000001 /* the group that IGMP queries go to */

/* An Ethernet address is held in the low 48 bits of an integer, first octet highest. */
#define BORA_MAC_BROADCAST UINT64_C(0xffffffffffff)
#define BORA_MAC_GROUP_BIT (UINT64_C(1) << 40)

/* RFC 1112 6.4 */
static inline uint64_t bora_mac_of_group(uint32_t group)
{
    return UINT64_C(0x01005e000000) | (group & 0x7fffff);
}

static inline uint16_t bora_net_get16(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return be16toh(value);
}

static inline uint32_t bora_net_get32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

static inline uint64_t bora_net_get_mac(const uint8_t *bytes)
{
    return (uint64_t)bora_net_get32(bytes) << 16 | bora_net_get16(bytes + 4);
}

static inline void bora_net_put16(uint8_t *bytes, uint32_t value)
{
    uint16_t wire = htobe16((uint16_t)value);
    memcpy(bytes, &wire, sizeof wire);
}

static inline void bora_net_put32(uint8_t *bytes, uint32_t value)
{
    uint32_t wire = htobe32(value);
    memcpy(bytes, &wire, sizeof wire);
}

static inline void bora_net_put_mac(uint8_t *bytes, uint64_t mac)
{
    bora_net_put32(bytes, (uint32_t)(mac >> 16));
    bora_net_put16(bytes + 4, (uint32_t)mac);
}
