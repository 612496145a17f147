/* On a NIC that the kernel also drives, a flow rule takes a frame away from the kernel. So what
 * both may need, ARP and IPv4 multicast, is left to the kernel, and a packet socket gets copies of
 * it. */
#pragma once

#include "pmd/dpdk/device.h"

/* Returns the socket, or a negative errno. It hears the groups that are added to it. */
int bora_packet_socket_open(unsigned interface, struct bora_error *error);

/* Adds or drops one Ethernet group, for as long as the socket lasts. */
bool bora_packet_socket_join(int fd, unsigned interface, const uint8_t mac[static 6], bool hear);

/* How many copies have found the socket full since the last call. Any thread. */
unsigned bora_packet_socket_missed(int fd);

/* Like rte_eth_rx_burst, with a system call for each frame. For the pool's thread. */
unsigned bora_packet_socket_receive(int fd, struct rte_mempool *pool, struct rte_mbuf **mbufs,
                                    unsigned room);
