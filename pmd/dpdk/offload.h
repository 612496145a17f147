/* What lies between the stack's plain frames and a device: VLAN tags, and the checksums that a NIC
 * makes or checks. For a queue's thread. */
#pragma once

#include "pmd/dpdk/device.h"

#include <rte_ether.h>

/* rte_eth_tx_burst for a device with `alters_frames`. The mbufs that are not taken keep their
 * payloads in place, and need their headers written again. */
unsigned bora_offload_transmit(struct bora_device *device, uint16_t queue, struct rte_mbuf **mbufs,
                               unsigned count);

/* Puts back a tag that the NIC has stripped unasked, and returns whether it vouches for the UDP
 * checksum. Some say "good" of whatever they did not understand, so they must say "UDP" too. */
static inline bool bora_offload_receive(const struct bora_device *device, struct rte_mbuf *mbuf)
{
    if (unlikely(mbuf->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED))
        rte_vlan_insert(&mbuf);
    /* Also set in "none", by which virtio means data that never crossed a wire. */
    return mbuf->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_GOOD && device->offloads.rx_checksum &&
           (mbuf->packet_type & RTE_PTYPE_L4_MASK) == RTE_PTYPE_L4_UDP;
}
