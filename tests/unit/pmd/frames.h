/* Frames as another host would make them, with checksum code that shares nothing with the stack's.
 */
#pragma once

#include "pmd/net/wire.h"

#include <stdbool.h>

#define OWN_IP 0xc0000201 /* 192.0.2.1 */
#define PEER_IP 0xc0000202
#define GATEWAY_IP 0xc00002fe
#define FAR_IP 0xc6336401   /* 198.51.100.1 */
#define GROUP_IP 0xefff0001 /* 239.255.0.1 */
#define OWN_MAC UINT64_C(0x0200c0000201)
#define PEER_MAC UINT64_C(0x0200c0000202)
#define OWN_PORT 7410
#define PEER_PORT 7412
#define GROUP_PORT 7400

/* Offsets in a frame without options. */
#define IP_AT 14
#define PAYLOAD_AT 34

struct frame {
    uint32_t size;
    uint8_t bytes[1600];
};

/* 0 over bytes that include their correct checksum. */
uint16_t plain_checksum(const uint8_t *bytes, size_t size, uint32_t sum);
uint16_t plain_udp_checksum(uint32_t from, uint32_t to, const uint8_t *udp, uint32_t size);

/* Writes a UDP header from the peer in front of `size` bytes of payload at udp + 8. */
void write_udp_header(uint8_t *udp, uint32_t to, uint16_t port, uint32_t size);

/* All of these come from the peer. */
struct frame ip_frame(uint32_t to, uint8_t protocol, const void *payload, uint32_t size);
struct frame udp_frame(uint32_t to, uint16_t port, const char *text);
struct frame fragment_frame(const uint8_t *udp, uint16_t id, uint32_t start, uint32_t end,
                            bool more);
struct frame arp_frame(uint16_t operation, uint64_t mac, uint32_t sender, uint32_t target);

/* An ICMP or IGMP message, whose checksum this fills in. */
struct frame message_frame(uint32_t to, uint8_t protocol, const void *message, uint32_t size);

/* After an edit. */
void fix_ip_checksum(struct frame *frame);

/* Opens a zeroed gap. */
void insert_bytes(struct frame *frame, uint32_t at, uint32_t count);
