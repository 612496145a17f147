#include "pmd/net/icmp.h"

#include "pmd/net/headers.h"

enum {
    ECHO_REPLY = 0,
    ECHO_REQUEST = 8
};
enum {
    CHECKSUM = 2,
    HEADER_SIZE = 8
};

enum bora_port_counter bora_icmp_input(const struct bora_host *host, struct bora_backlog *backlog,
                                       const struct bora_packet *packet)
{
    if (packet->size < HEADER_SIZE ||
        !bora_checksum_ok(bora_checksum_sum(packet->payload, packet->size)))
        return BORA_PORT_RX_ICMP_MALFORMED;
    if (packet->payload[0] != ECHO_REQUEST || packet->to != host->subnet.ip)
        return BORA_PORT_RX_OTHER_PROTOCOL;
    if (BORA_IP_SIZE + packet->size > host->mtu)
        return BORA_PORT_RX_OVERSIZE;
    if (packet->from_mac & BORA_MAC_GROUP_BIT)
        return BORA_PORT_RX_BAD_SOURCE;
    /* A flood of pings must leave room for ARP. Below this limit adding cannot fail. */
    if (backlog->ready >= BORA_BURST)
        return BORA_PORT_TX_BACKLOG_FULL;

    uint8_t *at = bora_backlog_add(backlog, BORA_ETH_SIZE + BORA_IP_SIZE + packet->size);
    at = bora_headers_ethernet(at, host, packet->from_mac, BORA_ETHERTYPE_IP);
    at = bora_headers_ip(at, host, packet->from, BORA_PROTOCOL_ICMP, packet->size);
    memcpy(at, packet->payload, packet->size);
    at[0] = ECHO_REPLY;
    bora_net_put16(at + CHECKSUM, 0);
    bora_net_put16(at + CHECKSUM, bora_checksum_finish(bora_checksum_sum(at, packet->size)));
    return BORA_PORT_RX_ECHO_REQUESTS;
}
