#include "pmd/dpdk/offload.h"

#include "pmd/net/wire.h"

#include <rte_ethdev.h>

/* The class of the DSCP, as switches map it. But 1 ranks below 0 (IEEE 802.1Q I.4). */
static unsigned vlan_priority(uint8_t dscp)
{
    return dscp >> 3 == 1 ? 0 : dscp >> 3;
}

/* In software, since asking a NIC for it would take most drivers off their vector paths. */
static void insert_tag(struct rte_mbuf *mbuf, uint16_t vlan, uint8_t dscp)
{
    rte_pktmbuf_prepend(mbuf, BORA_VLAN_SIZE); /* the headroom is all unused */
    uint8_t *frame = rte_pktmbuf_mtod(mbuf, uint8_t *);
    memmove(frame, frame + BORA_VLAN_SIZE, BORA_ETH_TYPE);
    bora_net_put16(frame + BORA_ETH_TYPE, BORA_ETHERTYPE_VLAN);
    bora_net_put16(frame + BORA_ETH_SIZE, vlan_priority(dscp) << 13 | vlan);
}

static void finish(const struct bora_device *device, struct rte_mbuf *mbuf)
{
    const uint8_t *frame = rte_pktmbuf_mtod(mbuf, const uint8_t *), *ip = frame + BORA_ETH_SIZE;
    bool is_ip = bora_net_get16(frame + BORA_ETH_TYPE) == BORA_ETHERTYPE_IP;
    if (device->offloads.tx_checksum && is_ip && ip[BORA_IP_PROTOCOL] == BORA_PROTOCOL_UDP) {
        mbuf->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_UDP_CKSUM;
        mbuf->l2_len = BORA_ETH_SIZE + (device->tagged ? BORA_VLAN_SIZE : 0);
        mbuf->l3_len = BORA_IP_SIZE;
    }
    if (device->tagged)
        insert_tag(mbuf, device->vlan, is_ip ? ip[BORA_IP_DSCP] >> 2 : 0);
}

unsigned bora_offload_transmit(struct bora_device *device, uint16_t queue, struct rte_mbuf **mbufs,
                               unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        finish(device, mbufs[i]);
    /* It seeds the checksum field in whatever way this NIC needs. */
    uint16_t ready = device->offloads.tx_checksum
                         ? rte_eth_tx_prepare(device->id, queue, mbufs, (uint16_t)count)
                         : (uint16_t)count;
    unsigned sent = device->xsks ? bora_xsk_transmit(&device->queues[queue].xsk, mbufs, ready)
                                 : rte_eth_tx_burst(device->id, queue, mbufs, ready);
    for (unsigned i = sent; device->tagged && i < count; i++)
        rte_pktmbuf_adj(mbufs[i], BORA_VLAN_SIZE);
    return sent;
}
