/* Header prediction for one queue's thread: the headers of the last frame accepted from each
 * sender. A frame that differs from those only in its lengths and checksums would pass the same
 * checks, so only those fields are checked. pmd/net/packet.h parses every other frame. */
#pragma once

#include "pmd/net/packet.h"

#define BORA_RX_CACHE_BITS 6

struct bora_rx_cache_entry {
    alignas(64) uint8_t bytes[BORA_HEADERS_SIZE];
    uint16_t ip_sum;  /* raw, of the fields that are compared */
    uint32_t version; /* the host's, from before they were checked */
    struct bora_address from;
    struct bora_address to;
};

/* Direct-mapped by flow. Empty when zeroed. */
struct bora_rx_cache {
    struct bora_rx_cache_entry slots[1 << BORA_RX_CACHE_BITS];
};

/* Offsets in a frame that has no tag and no IP options. */
enum {
    BORA_PLAIN_IP = BORA_ETH_SIZE,
    BORA_PLAIN_UDP = BORA_PLAIN_IP + BORA_IP_SIZE,
    BORA_PLAIN_ADDRESSES = BORA_PLAIN_IP + BORA_IP_FROM,
};

/* Up to 8 bytes as they lie in memory. */
static inline uint64_t bora_raw_word(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline struct bora_rx_cache_entry *bora_rx_cache_slot(struct bora_rx_cache *cache,
                                                             const uint8_t *frame)
{
    uint64_t flow =
        bora_raw_word(frame + BORA_PLAIN_ADDRESSES, 8) + bora_raw_word(frame + BORA_PLAIN_UDP, 4);
    return &cache->slots[flow * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BORA_RX_CACHE_BITS)];
}

/* The IP header's length, identification and checksum. */
static inline uint64_t bora_rx_cache_varying_sum(const uint8_t *frame)
{
    return bora_raw_word(frame + BORA_PLAIN_IP + BORA_IP_LENGTH, 4) +
           bora_raw_word(frame + BORA_PLAIN_IP + BORA_IP_CHECKSUM, 2);
}

/* Remembers a frame that has just been parsed into `datagram`. */
static inline void bora_rx_cache_store(struct bora_rx_cache *cache, uint32_t version,
                                       const uint8_t *frame, const struct bora_datagram *datagram)
{
    if (datagram->data != frame + BORA_HEADERS_SIZE)
        return;
    struct bora_rx_cache_entry *known = bora_rx_cache_slot(cache, frame);
    memcpy(known->bytes, frame, BORA_HEADERS_SIZE);
    known->ip_sum = bora_checksum_finish(bora_rx_cache_varying_sum(frame));
    known->version = version;
    known->from = datagram->from;
    known->to = datagram->to;
}

static inline bool bora_rx_cache_same_flow(const uint8_t *one, const uint8_t *other)
{
    enum {
        FLAGS = BORA_PLAIN_IP + BORA_IP_FRAGMENT
    };
    return !memcmp(one, other, BORA_PLAIN_IP + BORA_IP_LENGTH) &&
           !memcmp(one + FLAGS, other + FLAGS, BORA_IP_CHECKSUM - BORA_IP_FRAGMENT) &&
           !memcmp(one + BORA_PLAIN_ADDRESSES, other + BORA_PLAIN_ADDRESSES,
                   BORA_PLAIN_UDP + BORA_UDP_LENGTH - BORA_PLAIN_ADDRESSES);
}

/* Fills all of `datagram` but its buffer and supply, as bora_packet_accept_udp() would. False if
 * the frame must be parsed. `version` is the host's, and never 0. */
static inline bool bora_rx_cache_lookup(struct bora_rx_cache *cache, uint32_t version,
                                        const uint8_t *frame, uint32_t size, bool verified,
                                        struct bora_datagram *datagram)
{
    if (size < BORA_HEADERS_SIZE)
        return false;
    const struct bora_rx_cache_entry *known = bora_rx_cache_slot(cache, frame);
    const uint8_t *udp = frame + BORA_PLAIN_UDP;
    uint32_t length = bora_net_get16(udp + BORA_UDP_LENGTH);
    if (known->version != version || !bora_rx_cache_same_flow(known->bytes, frame) ||
        length - BORA_UDP_SIZE > size - BORA_HEADERS_SIZE ||
        bora_net_get16(frame + BORA_PLAIN_IP + BORA_IP_LENGTH) != BORA_IP_SIZE + length ||
        !bora_checksum_ok(known->ip_sum + bora_rx_cache_varying_sum(frame)))
        return false;
    datagram->data = udp + BORA_UDP_SIZE;
    datagram->size = length - BORA_UDP_SIZE;
    datagram->from = known->from;
    datagram->to = known->to;
    /* The pseudo-header's addresses lie just before the UDP header. */
    return verified || !bora_raw_word(udp + BORA_UDP_CHECKSUM, 2) ||
           bora_checksum_ok(htobe16(BORA_PROTOCOL_UDP) + bora_raw_word(udp + BORA_UDP_LENGTH, 2) +
                            bora_checksum_raw(frame + BORA_PLAIN_ADDRESSES,
                                              BORA_PLAIN_UDP - BORA_PLAIN_ADDRESSES + length));
}
