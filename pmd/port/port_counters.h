/* What a queue counts. One table gives the identifiers, the names and the descriptions. */
#pragma once

/* clang-format off */
#define BORA_PORT_COUNTERS(X) \
    X(RX_DATAGRAMS, "port.rx_datagrams", "UDP datagrams received") \
    X(RX_REASSEMBLED, "port.rx_reassembled", "datagrams put together from IP fragments") \
    X(RX_ARP, "port.rx_arp", "ARP packets received") \
    X(RX_IGMP_QUERIES, "port.rx_igmp_queries", "IGMP queries received") \
    X(RX_ECHO_REQUESTS, "port.rx_echo_requests", "ICMP echo requests received") \
    X(RX_NO_BUFFER, "port.rx_no_buffer", "dropped: every receive buffer is held") \
    X(RX_OVERSIZE, "port.rx_oversize", "dropped: larger than a receive buffer; compare the MTUs") \
    X(RX_KERNEL_DROPS, "port.rx_kernel_drops", \
      "dropped by the kernel: a socket's buffer was full; raise net.core.rmem_max") \
    X(RX_DEVICE_DROPS, "port.rx_device_drops", \
      "dropped by the device: its ring was full, or the frame damaged or too long") \
    X(RX_ERRORS, "port.rx_errors", "receive calls that the kernel failed") \
    X(RX_HANDOVER_FULL, "port.rx_handover_full", "dropped: the ring to queue 0 was full") \
    X(RX_RUNT, "port.rx_runt", "dropped: shorter than an Ethernet header") \
    X(RX_OTHER_MAC, "port.rx_other_mac", "dropped: for another Ethernet address") \
    X(RX_VLAN, "port.rx_vlan", "dropped: not on the port's VLAN; see vlan=") \
    X(RX_OTHER_ETHERTYPE, "port.rx_other_ethertype", "dropped: neither IPv4 nor ARP") \
    X(RX_ARP_MALFORMED, "port.rx_arp_malformed", "dropped: malformed ARP packet") \
    X(RX_ADDRESS_CONFLICT, "port.rx_address_conflict", \
      "dropped: another host claims this port's IP address; give each its own") \
    X(RX_IP_TRUNCATED, "port.rx_ip_truncated", "dropped: IP packet longer than its frame") \
    X(RX_IP_MALFORMED, "port.rx_ip_malformed", "dropped: bad IP version or lengths") \
    X(RX_IP_CHECKSUM, "port.rx_ip_checksum", "dropped: wrong IP header checksum") \
    X(RX_BAD_SOURCE, "port.rx_bad_source", \
      "dropped: the source is this port's own address, or one that no host can have") \
    X(RX_OTHER_IP, "port.rx_other_ip", "dropped: for another IP address") \
    X(RX_NOT_JOINED, "port.rx_not_joined", "dropped: for a multicast group that is not joined") \
    X(RX_OTHER_PROTOCOL, "port.rx_other_protocol", \
      "dropped: not UDP, an unfragmented ICMP echo request or an IGMP query") \
    X(RX_ICMP_MALFORMED, "port.rx_icmp_malformed", "dropped: bad ICMP length or checksum") \
    X(RX_IGMP_MALFORMED, "port.rx_igmp_malformed", "dropped: bad IGMP length or checksum") \
    X(RX_FRAGMENT_MALFORMED, "port.rx_fragment_malformed", \
      "dropped: IP fragment with an impossible size or offset") \
    X(RX_FRAGMENT_DUPLICATE, "port.rx_fragment_duplicate", "dropped: repeated IP fragment") \
    X(RX_FRAGMENT_CONFLICT, "port.rx_fragment_conflict", \
      "dropped: datagram whose IP fragments overlap or disagree") \
    X(RX_FRAGMENT_TIMEOUT, "port.rx_fragment_timeout", \
      "dropped: datagram with an IP fragment that never came") \
    X(RX_FRAGMENT_LIMIT, "port.rx_fragment_limit", \
      "dropped: too many incomplete datagrams, or too many holes in one") \
    X(RX_UDP_MALFORMED, "port.rx_udp_malformed", "dropped: bad UDP length") \
    X(RX_UDP_CHECKSUM, "port.rx_udp_checksum", "dropped: wrong UDP checksum") \
    X(RX_UDP_CHECKSUM_UNFINISHED, "port.rx_udp_checksum_unfinished", \
      "dropped: the sender left its UDP checksum to a NIC; run 'ethtool -K DEV tx off' there") \
    X(RX_NOT_BOUND, "port.rx_not_bound", "dropped: for a UDP port that is not in use") \
    X(TX_DATAGRAMS, "port.tx_datagrams", "UDP datagrams sent") \
    X(TX_CONTROL, "port.tx_control", "ARP, IGMP and ICMP packets sent") \
    X(TX_LINK_DOWN, "port.tx_link_down", "dropped: the link is down") \
    X(TX_NO_ROUTE, "port.tx_no_route", "dropped: no route to the destination") \
    X(TX_TO_SELF, "port.tx_to_self", "dropped: addressed to this port's own IP address") \
    X(TX_NOT_BOUND, "port.tx_not_bound", "dropped: from a UDP port that is not bound") \
    X(TX_OVERSIZE, "port.tx_oversize", "dropped: would need IP fragments") \
    X(TX_UNRESOLVED, "port.tx_unresolved", "dropped: the next hop has not answered ARP") \
    X(TX_BACKLOG_FULL, "port.tx_backlog_full", \
      "dropped: no room to wait for ARP or for a full device") \
    X(TX_ERRORS, "port.tx_errors", "dropped: refused by the kernel, as by a firewall rule") \
    X(XDP_RX_KERNEL, "port.xdp_rx_kernel", "datagrams received through the kernel instead of XDP") \
    X(XDP_TX_KERNEL, "port.xdp_tx_kernel", "datagrams sent through the kernel instead of XDP") \
    X(SHARE_TO_GUESTS, "port.share_to_guests", "datagrams passed to guests") \
    X(SHARE_FROM_GUESTS, "port.share_from_guests", "datagrams taken from guests") \
    X(SHARE_GUEST_FULL, "port.share_guest_full", \
      "dropped: a guest is stopped or too slow, and its ring is full") \
    X(SHM_RX_DATAGRAMS, "port.shm_rx_datagrams", "datagrams received through shared memory") \
    X(SHM_TX_DATAGRAMS, "port.shm_tx_datagrams", "datagrams sent through shared memory") \
    X(SHM_LENT, "port.shm_lent", "large samples that another process reads in place") \
    X(SHM_NOT_LENT, "port.shm_not_lent", \
      "large samples copied: the other process holds too many, is another user's or an older " \
      "Bora, or one of the two is short of file descriptors") \
    X(SHM_RING_FULL, "port.shm_ring_full", \
      "dropped: the receiving process is stopped or too slow, and its ring is full") \
    X(SHM_CORRUPT, "port.shm_corrupt", "links given up because their shared memory was corrupt")
/* clang-format on */

enum bora_port_counter {
#define X(id, name, description) BORA_PORT_##id,
    BORA_PORT_COUNTERS(X)
#undef X
    BORA_PORT_COUNTER_COUNT
};
