/* Builds and caches the headers of outgoing frames. For a queue's thread. */
#pragma once

#include "pmd/net/checksum.h"
#include "pmd/net/host.h"

/* Each writes at `at` and returns where its payload goes. */
uint8_t *bora_headers_ethernet(uint8_t *at, const struct bora_host *host, uint64_t to,
                               uint16_t ethertype);
uint8_t *bora_headers_ip(uint8_t *at, const struct bora_host *host, uint32_t to, uint8_t protocol,
                         uint32_t payload_size);

/* Ethernet, IP and UDP for one flow, in one cache line, with all but the lengths summed. */
struct bora_headers {
    alignas(64) uint8_t bytes[BORA_HEADERS_SIZE];
    uint8_t dscp;
    bool device_sums;
    uint16_t ip_sum;
    uint16_t udp_sum; /* raw */
    uint32_t version; /* of the host, when the Ethernet address was looked up */
    uint64_t flow;    /* 0 if unused */
};

static inline uint64_t bora_headers_flow(const struct bora_frame *frame)
{
    return (uint64_t)frame->to.ip << 32 | (uint32_t)frame->to.port << 16 | frame->from_port;
}

#define BORA_TX_CACHE_BITS 8

/* One queue's headers, direct-mapped by flow and DSCP. Empty when zeroed. */
struct bora_tx_cache {
    struct bora_headers slots[1 << BORA_TX_CACHE_BITS];
};

static inline struct bora_headers *bora_tx_cache_slot(struct bora_tx_cache *tx_cache,
                                                      const struct bora_frame *frame)
{
    uint64_t flow = bora_headers_flow(frame) + frame->dscp;
    return &tx_cache->slots[flow * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BORA_TX_CACHE_BITS)];
}

/* Whether they are the frame's, and nothing about the host has changed since they were built. */
static inline bool bora_headers_match(const struct bora_headers *headers,
                                      const struct bora_host *host, const struct bora_frame *frame)
{
    return headers->flow == bora_headers_flow(frame) && headers->dscp == frame->dscp &&
           headers->version == bora_host_version(host);
}

/* Prepares the headers of the frame's flow, all but `version`. */
void bora_headers_build(struct bora_headers *headers, const struct bora_host *host,
                        const struct bora_frame *frame, uint64_t to_mac);

/* Writes finished headers into the BORA_HEADERS_SIZE bytes before `payload`. */
static inline void bora_headers_apply(const struct bora_headers *headers, uint8_t *payload,
                                      uint32_t size)
{
    uint8_t *udp = payload - BORA_UDP_SIZE;
    uint8_t *ip = udp - BORA_IP_SIZE;
    uint32_t length = BORA_UDP_SIZE + size;
    /* The length counts twice: in the pseudo-header too. Zero would mean "no checksum". */
    uint16_t checksum = 0;
    if (!headers->device_sums) {
        checksum = bora_checksum_finish((uint64_t)headers->udp_sum + 2 * htobe16((uint16_t)length) +
                                        bora_checksum_raw(payload, size));
        checksum = checksum ? checksum : 0xffff;
    }
    memcpy(payload - BORA_HEADERS_SIZE, headers->bytes, BORA_HEADERS_SIZE);
    bora_net_put16(ip + BORA_IP_LENGTH, BORA_IP_SIZE + length);
    uint32_t ip_sum = headers->ip_sum + length; /* which carries at most once */
    bora_net_put16(ip + BORA_IP_CHECKSUM, ~(ip_sum + (ip_sum >> 16)));
    bora_net_put16(udp + BORA_UDP_LENGTH, length);
    memcpy(udp + BORA_UDP_CHECKSUM, &checksum, sizeof checksum);
}
