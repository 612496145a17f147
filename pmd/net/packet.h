/* Received bytes to checked structs. Each step returns BORA_ACCEPT, or the counter that says why
 * the frame is dropped. For any queue. */
#pragma once

#include "pmd/net/checksum.h"
#include "pmd/net/host.h"

#define BORA_ACCEPT BORA_PORT_RX_DATAGRAMS

/* An ARP packet, or an IP packet for this host. */
struct bora_packet {
    const uint8_t *payload;
    uint32_t size;
    uint16_t ethertype;
    uint64_t from_mac;

    /* IP only. */
    uint32_t from;
    uint32_t to;
    uint16_t id;
    uint32_t fragment; /* the more-fragments flag and the offset: 0 in a whole packet */
    uint8_t protocol;
};

static inline enum bora_port_counter bora_packet_parse_ip(const struct bora_host *host,
                                                          struct bora_packet *packet)
{
    const uint8_t *ip = packet->payload;
    if (packet->size < BORA_IP_SIZE)
        return BORA_PORT_RX_IP_TRUNCATED;
    uint32_t header_size = (ip[0] & 15U) * 4;
    uint32_t length = bora_net_get16(ip + BORA_IP_LENGTH);
    if (ip[0] >> 4 != 4 || header_size < BORA_IP_SIZE || length < header_size)
        return BORA_PORT_RX_IP_MALFORMED;
    if (length > packet->size)
        return BORA_PORT_RX_IP_TRUNCATED;
    uint64_t sum = 0;
    for (unsigned i = 0; i < BORA_IP_SIZE; i += 4)
        sum += bora_net_get32(ip + i);
    if (header_size > BORA_IP_SIZE)
        sum += bora_checksum_sum(ip + BORA_IP_SIZE, header_size - BORA_IP_SIZE);
    if (!bora_checksum_ok(sum))
        return BORA_PORT_RX_IP_CHECKSUM;

    packet->payload = ip + header_size;
    packet->size = length - header_size;
    packet->from = bora_net_get32(ip + BORA_IP_FROM);
    packet->to = bora_net_get32(ip + BORA_IP_TO);
    packet->id = bora_net_get16(ip + BORA_IP_ID);
    packet->fragment =
        bora_net_get16(ip + BORA_IP_FRAGMENT) & (BORA_IP_MORE_FRAGMENTS | BORA_IP_OFFSET_MASK);
    packet->protocol = ip[BORA_IP_PROTOCOL];

    /* Queries go to the all-hosts group, and snooping switches send them from 0.0.0.0. */
    if (packet->protocol == BORA_PROTOCOL_IGMP && bora_ip_is_multicast(packet->to))
        return BORA_ACCEPT;
    if (packet->to != host->subnet.ip) {
        if (!bora_ip_is_multicast(packet->to))
            return BORA_PORT_RX_OTHER_IP;
        if (bora_set_find(&host->groups, packet->to) < 0)
            return BORA_PORT_RX_NOT_JOINED;
    }
    if (packet->from == host->subnet.ip || !bora_subnet_allows_host(&host->subnet, packet->from))
        return BORA_PORT_RX_BAD_SOURCE;
    return BORA_ACCEPT;
}

static inline enum bora_port_counter bora_packet_parse(const struct bora_host *host,
                                                       const uint8_t *frame, uint32_t size,
                                                       struct bora_packet *packet)
{
    if (size < BORA_ETH_SIZE)
        return BORA_PORT_RX_RUNT;
    uint64_t to = bora_net_get_mac(frame + BORA_ETH_TO);
    if (to != host->mac && !(to & BORA_MAC_GROUP_BIT))
        return BORA_PORT_RX_OTHER_MAC;
    uint32_t header_size = BORA_ETH_SIZE;
    uint16_t type = bora_net_get16(frame + BORA_ETH_TYPE);
    unsigned vlan = 0; /* in a tag, this only gives a priority (IEEE 802.1Q 9.6) */
    if (type == BORA_ETHERTYPE_VLAN && size >= BORA_ETH_SIZE + BORA_VLAN_SIZE) {
        vlan = bora_net_get16(frame + BORA_ETH_SIZE) & 0xfff;
        type = bora_net_get16(frame + BORA_ETH_TYPE + BORA_VLAN_SIZE);
        header_size += BORA_VLAN_SIZE;
    }
    if (vlan != host->vlan)
        return BORA_PORT_RX_VLAN;
    *packet = (struct bora_packet){
        .payload = frame + header_size,
        .size = size - header_size,
        .ethertype = type,
        .from_mac = bora_net_get_mac(frame + BORA_ETH_FROM),
    };
    if (type == BORA_ETHERTYPE_IP)
        return bora_packet_parse_ip(host, packet);
    if (type == BORA_ETHERTYPE_VLAN || type == BORA_ETHERTYPE_QINQ)
        return BORA_PORT_RX_VLAN;
    return type == BORA_ETHERTYPE_ARP ? BORA_ACCEPT : BORA_PORT_RX_OTHER_ETHERTYPE;
}

/* For a whole UDP packet. Fills all of `datagram` but its buffer and supply. */
static inline enum bora_port_counter bora_packet_accept_udp(const struct bora_host *host,
                                                            const struct bora_packet *packet,
                                                            bool verified,
                                                            struct bora_datagram *datagram)
{
    const uint8_t *udp = packet->payload;
    uint32_t length = packet->size < BORA_UDP_SIZE ? 0 : bora_net_get16(udp + BORA_UDP_LENGTH);
    if (length < BORA_UDP_SIZE || length > packet->size)
        return BORA_PORT_RX_UDP_MALFORMED;
    struct bora_address to = {packet->to, bora_net_get16(udp + BORA_UDP_TO)};
    if (!bora_host_wants(host, to))
        return BORA_PORT_RX_NOT_BOUND;

    uint16_t checksum = bora_net_get16(udp + BORA_UDP_CHECKSUM);
    uint64_t pseudo = bora_checksum_pseudo(packet->from, packet->to, length);
    if (checksum && !verified && !bora_checksum_ok(pseudo + bora_checksum_sum(udp, length)))
        /* Linux seeds the field with the pseudo-header's sum for a NIC to finish; veth has none. */
        return checksum == bora_checksum_fold(pseudo) ? BORA_PORT_RX_UDP_CHECKSUM_UNFINISHED
                                                      : BORA_PORT_RX_UDP_CHECKSUM;
    datagram->data = udp + BORA_UDP_SIZE;
    datagram->size = length - BORA_UDP_SIZE;
    datagram->from = (struct bora_address){packet->from, bora_net_get16(udp + BORA_UDP_FROM)};
    datagram->to = to;
    return BORA_ACCEPT;
}
