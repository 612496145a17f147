/* The host side of IGMP (RFC 3376), for any-source groups. It speaks version 3, or an older one
 * while a querier does. For queue 0. */
#pragma once

#include "pmd/net/backlog.h"
#include "pmd/net/packet.h"

struct bora_membership {
    uint32_t group;  /* 0 in a free entry */
    uint8_t changes; /* unsolicited reports still to send */
    bora_time due;   /* of the next report, or BORA_NEVER */
};

struct bora_igmp {
    const struct bora_host *host;
    struct bora_backlog *backlog;
    bora_time deadline;
    uint64_t random;
    bora_time v1_until; /* an old querier counts as present until then */
    bora_time v2_until;
    bool behind; /* has changes left that the backlog had no room for */
    struct bora_membership memberships[BORA_SET_SLOTS]; /* slot for slot with the host's groups */
};

/* Reports what has been joined and left since the last call. */
void bora_igmp_follow(struct bora_igmp *igmp, bora_time now);

/* Leaves as many groups as the backlog has room for. Call it again while it adds frames. */
void bora_igmp_leave_all(struct bora_igmp *igmp, bora_time now);

/* Reports every group again. */
void bora_igmp_link_up(struct bora_igmp *igmp, bora_time now);

/* Returns the counter that describes the packet. */
enum bora_port_counter bora_igmp_input(struct bora_igmp *igmp, const struct bora_packet *packet,
                                       bora_time now);

/* Due at `deadline`. */
void bora_igmp_tick(struct bora_igmp *igmp, bora_time now);
