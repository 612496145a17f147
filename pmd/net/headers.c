#include "pmd/net/headers.h"

#define UNICAST_TTL 64
#define ROUTER_ALERT 0x94040000

uint8_t *bora_headers_ethernet(uint8_t *at, const struct bora_host *host, uint64_t to,
                               uint16_t ethertype)
{
    bora_net_put_mac(at + BORA_ETH_TO, to);
    bora_net_put_mac(at + BORA_ETH_FROM, host->mac);
    bora_net_put16(at + BORA_ETH_TYPE, ethertype);
    return at + BORA_ETH_SIZE;
}

/* IGMP never leaves the link (RFC 3376 4). */
static uint8_t ttl_for(const struct bora_host *host, uint32_t to, uint8_t protocol)
{
    if (!bora_ip_is_multicast(to))
        return UNICAST_TTL;
    return host->multicast_ttl && protocol != BORA_PROTOCOL_IGMP ? host->multicast_ttl : 1;
}

uint8_t *bora_headers_ip(uint8_t *at, const struct bora_host *host, uint32_t to, uint8_t protocol,
                         uint32_t payload_size)
{
    uint32_t size = BORA_IP_SIZE;
    memset(at, 0, size);
    if (protocol == BORA_PROTOCOL_IGMP) { /* RFC 3376 4 */
        bora_net_put32(at + size, ROUTER_ALERT);
        size += 4;
    }
    at[0] = (uint8_t)(0x40 | size / 4);
    bora_net_put16(at + BORA_IP_LENGTH, size + payload_size);
    /* A packet that cannot be fragmented needs no identification (RFC 6864 4.1). */
    bora_net_put16(at + BORA_IP_FRAGMENT, BORA_IP_DONT_FRAGMENT);
    at[BORA_IP_TTL] = ttl_for(host, to, protocol);
    at[BORA_IP_PROTOCOL] = protocol;
    bora_net_put32(at + BORA_IP_FROM, host->subnet.ip);
    bora_net_put32(at + BORA_IP_TO, to);
    bora_net_put16(at + BORA_IP_CHECKSUM, bora_checksum_finish(bora_checksum_sum(at, size)));
    return at + size;
}

void bora_headers_build(struct bora_headers *headers, const struct bora_host *host,
                        const struct bora_frame *frame, uint64_t to_mac)
{
    uint8_t *ip = bora_headers_ethernet(headers->bytes, host, to_mac, BORA_ETHERTYPE_IP);
    uint8_t *udp = bora_headers_ip(ip, host, frame->to.ip, BORA_PROTOCOL_UDP, 0);
    bora_net_put16(udp + BORA_UDP_FROM, frame->from_port);
    bora_net_put16(udp + BORA_UDP_TO, frame->to.port);
    ip[BORA_IP_DSCP] = (uint8_t)(frame->dscp << 2);
    headers->dscp = frame->dscp;
    headers->device_sums = host->device_sums;
    headers->ip_sum =
        bora_checksum_fold((uint16_t)~bora_net_get16(ip + BORA_IP_CHECKSUM) + ip[BORA_IP_DSCP]);
    headers->udp_sum =
        htobe16(bora_checksum_fold(bora_checksum_pseudo(host->subnet.ip, frame->to.ip, 0) +
                                   frame->from_port + frame->to.port));
    headers->flow = bora_headers_flow(frame);
}
