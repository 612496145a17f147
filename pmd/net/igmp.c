#include "pmd/net/igmp.h"

#include "pmd/net/headers.h"

#define ALL_ROUTERS 0xe0000002
#define V3_ROUTERS 0xe0000016

/* Defaults from RFC 3376 8. */
#define ROBUSTNESS 2
#define UNSOLICITED_NS BORA_SECOND
#define OLD_QUERIER_NS (260 * BORA_SECOND)
#define V1_RESPONSE_CODE 100

#define PACE_NS BORA_MILLISECOND

enum {
    QUERY = 0x11,
    V1_REPORT = 0x12,
    V2_REPORT = 0x16,
    V2_LEAVE = 0x17,
    V3_REPORT = 0x22
};
enum {
    CHECKSUM = 2,
    GROUP = 4,
    V2_SIZE = 8,
    V3_QUERY_SIZE = 12,
    V3_REPORT_SIZE = 16
};

/* The types of version 3 group records (RFC 3376 4.2.12), as used with no sources listed. */
enum record_type {
    STILL_IN = 2,
    LEFT = 3,
    JOINED = 4
};

static void transmit(struct bora_igmp *igmp, uint32_t to, uint8_t *message, uint32_t size)
{
    uint8_t *at = bora_backlog_add(igmp->backlog, BORA_ETH_SIZE + BORA_IP_SIZE + 4 + size);
    if (!at)
        return;
    at = bora_headers_ethernet(at, igmp->host, bora_mac_of_group(to), BORA_ETHERTYPE_IP);
    at = bora_headers_ip(at, igmp->host, to, BORA_PROTOCOL_IGMP, size);
    bora_net_put16(message + CHECKSUM, bora_checksum_finish(bora_checksum_sum(message, size)));
    memcpy(at, message, size);
}

static void report(struct bora_igmp *igmp, uint32_t group, enum record_type record_type,
                   bora_time now)
{
    bool v1 = bora_before(now, igmp->v1_until);
    if (group == BORA_IP_ALL_HOSTS || (v1 && record_type == LEFT))
        return;
    if (v1 || bora_before(now, igmp->v2_until)) {
        uint8_t message[V2_SIZE] = {v1 ? V1_REPORT : record_type == LEFT ? V2_LEAVE : V2_REPORT};
        bora_net_put32(message + GROUP, group);
        transmit(igmp, record_type == LEFT ? ALL_ROUTERS : group, message, sizeof message);
    } else {
        uint8_t message[V3_REPORT_SIZE] = {V3_REPORT, [7] = 1, [8] = record_type}; /* one record */
        bora_net_put32(message + V3_REPORT_SIZE - 4, group);
        transmit(igmp, V3_ROUTERS, message, sizeof message);
    }
}

static bora_duration random_below(struct bora_igmp *igmp, bora_duration limit)
{
    /* Knuth's MMIX generator, whose high bits are the good ones. */
    igmp->random = igmp->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (bora_duration)((unsigned __int128)igmp->random * limit >> 64);
}

static void wake_by(struct bora_igmp *igmp, bora_time due)
{
    igmp->deadline = bora_earlier(igmp->deadline, due);
}

static void report_by(struct bora_igmp *igmp, struct bora_membership *membership, bora_time due)
{
    membership->due = bora_earlier(membership->due, due);
    wake_by(igmp, membership->due);
}

/* Hundreds of groups are reported a burst at a time, so that none overflows the backlog. */
static bool must_pause(struct bora_igmp *igmp, bora_time now)
{
    if (igmp->backlog->ready < BORA_BURST)
        return false;
    wake_by(igmp, bora_after(now, PACE_NS));
    return true;
}

void bora_igmp_follow(struct bora_igmp *igmp, bora_time now)
{
    const struct bora_set *groups = &igmp->host->groups;
    igmp->behind = false;
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        struct bora_membership *membership = &igmp->memberships[slot];
        uint32_t group = (uint32_t)bora_set_at(groups, slot);
        if (group == membership->group)
            continue;
        igmp->behind = must_pause(igmp, now);
        if (igmp->behind)
            return;
        /* A group that was left and joined again may only have moved to another slot. */
        if (membership->group && bora_set_find(groups, membership->group) < 0)
            report(igmp, membership->group, LEFT, now);
        *membership = (struct bora_membership){group, ROBUSTNESS, now};
        wake_by(igmp, now);
    }
}

void bora_igmp_leave_all(struct bora_igmp *igmp, bora_time now)
{
    for (unsigned slot = 0; slot < BORA_SET_SLOTS && !must_pause(igmp, now); slot++) {
        struct bora_membership *membership = &igmp->memberships[slot];
        if (membership->group)
            report(igmp, membership->group, LEFT, now);
        membership->group = 0;
    }
}

void bora_igmp_link_up(struct bora_igmp *igmp, bora_time now)
{
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        igmp->memberships[slot].changes = ROBUSTNESS;
        report_by(igmp, &igmp->memberships[slot], now);
    }
}

void bora_igmp_tick(struct bora_igmp *igmp, bora_time now)
{
    if (igmp->behind)
        bora_igmp_follow(igmp, now);
    igmp->deadline = igmp->behind ? bora_after(now, PACE_NS) : BORA_NEVER;
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        struct bora_membership *membership = &igmp->memberships[slot];
        if (!membership->group)
            continue;
        if (bora_reached(now, membership->due)) {
            if (must_pause(igmp, now))
                return;
            report(igmp, membership->group, membership->changes ? JOINED : STILL_IN, now);
            membership->due = BORA_NEVER;
            if (membership->changes && --membership->changes)
                membership->due = bora_after(now, 1 + random_below(igmp, UNSOLICITED_NS));
        }
        wake_by(igmp, membership->due);
    }
}

/* Notes the querier's version (RFC 3376 7.1), and returns the tenths of a second that it allows. */
static uint32_t read_query(struct bora_igmp *igmp, uint32_t size, uint32_t code, bora_time now)
{
    if (size >= V3_QUERY_SIZE) /* from 128 up the code is a floating-point number (4.1.1) */
        return code < 128 ? code : ((code & 15) | 16) << ((code >> 4 & 7) + 3);
    *(code ? &igmp->v2_until : &igmp->v1_until) = bora_after(now, OLD_QUERIER_NS);
    return code ? code : V1_RESPONSE_CODE;
}

enum bora_port_counter bora_igmp_input(struct bora_igmp *igmp, const struct bora_packet *packet,
                                       bora_time now)
{
    const uint8_t *message = packet->payload;
    if ((packet->size != V2_SIZE && packet->size < V3_QUERY_SIZE) ||
        !bora_checksum_ok(bora_checksum_sum(message, packet->size)))
        return BORA_PORT_RX_IGMP_MALFORMED;
    if (message[0] != QUERY)
        return BORA_PORT_RX_OTHER_PROTOCOL;
    bora_duration limit = 100 * BORA_MILLISECOND * read_query(igmp, packet->size, message[1], now);
    uint32_t group = bora_net_get32(message + GROUP);
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        struct bora_membership *membership = &igmp->memberships[slot];
        if (membership->group && (!group || group == membership->group))
            report_by(igmp, membership, bora_after(now, random_below(igmp, limit)));
    }
    return BORA_PORT_RX_IGMP_QUERIES;
}
