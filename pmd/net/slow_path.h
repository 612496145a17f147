/* The stack's slow path: ARP, IGMP, ICMP and IP reassembly. These keep state about other hosts, and
 * so run on one thread, queue 0's. Other queues reach them through pmd/net/slow_ring.h. */
#pragma once

#include "pmd/net/arp.h"
#include "pmd/net/igmp.h"
#include "pmd/net/reassembly.h"

struct bora_slow_path {
    struct bora_reassembly reassembly;
    struct bora_arp arp;
    struct bora_igmp igmp;
    uint32_t link_ups; /* the host's counts, as last acted on */
    uint32_t group_changes;
};

/* On zeroed memory. It sends through `backlog` and shares its counters. After -ENOMEM it must still
 * be destroyed. */
int bora_slow_path_init(struct bora_slow_path *slow_path, struct bora_host *host,
                        struct bora_backlog *backlog, uint64_t seed);
void bora_slow_path_destroy(struct bora_slow_path *slow_path);

/* Handles any packet but a whole UDP one. True if it completed `datagram`, in a new buffer. */
bool bora_slow_path_input(struct bora_slow_path *slow_path, const struct bora_packet *packet,
                          struct bora_datagram *datagram, bora_time now);

/* Due at the deadline, and when the host's version changes. */
void bora_slow_path_poll(struct bora_slow_path *slow_path, bora_time now);
bora_time bora_slow_path_deadline(const struct bora_slow_path *slow_path);
