/* ARP (RFC 826) and the neighbour table. Queue 0 runs it; any queue may look a neighbour up.
 *
 * An address is trusted for BORA_ARP_LIFETIME_NS. One that is in use is then asked for again, and
 * stays usable meanwhile; any other is forgotten. */
#pragma once

#include "pmd/net/backlog.h"
#include "pmd/net/packet.h"

#define BORA_ARP_SETS 128
#define BORA_ARP_WAYS 4
#define BORA_ARP_LIFETIME_NS (30 * BORA_SECOND)
#define BORA_ARP_RETRY_NS (250 * BORA_MILLISECOND)
#define BORA_ARP_TRIES 4

struct bora_neighbour {
    _Atomic uint64_t mac; /* 0 until it answers */
    _Atomic uint32_t ip;  /* 0 in a free entry */
    _Atomic bool used;    /* a hint that any queue sets; relaxed */
    uint8_t tries;        /* this and `due` are queue 0's */
    bora_time due;
};

struct bora_arp {
    struct bora_host *host;
    struct bora_backlog *backlog;
    bora_time deadline;
    struct bora_neighbour neighbours[BORA_ARP_SETS * BORA_ARP_WAYS];
};

/* Any queue. 0 if unknown. The answer holds until the host's version moves on from `version`, which
 * the caller read beforehand. */
uint64_t bora_arp_lookup(struct bora_arp *arp, uint32_t ip, uint32_t version);

/* Starts asking for a neighbour, unless it is known or being asked for. */
void bora_arp_resolve(struct bora_arp *arp, uint32_t ip, bora_time now);

/* Returns the counter that describes the packet. */
enum bora_port_counter bora_arp_input(struct bora_arp *arp, const struct bora_packet *packet,
                                      bora_time now);

/* Announces the host's address, and asks again for neighbours in use: it may be another link. */
void bora_arp_link_up(struct bora_arp *arp, bora_time now);

/* Due at `deadline`. */
void bora_arp_tick(struct bora_arp *arp, bora_time now);
