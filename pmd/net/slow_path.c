#include "pmd/net/slow_path.h"

#include "pmd/net/icmp.h"

#include <sys/param.h>

int bora_slow_path_init(struct bora_slow_path *services, struct bora_host *host,
                        struct bora_backlog *backlog, uint64_t seed)
{
    services->arp.host = host;
    services->arp.backlog = backlog;
    services->arp.deadline = BORA_NEVER;
    services->igmp.host = host;
    services->igmp.backlog = backlog;
    services->igmp.deadline = BORA_NEVER;
    services->igmp.random = seed ^ host->mac;
    return bora_reassembly_init(&services->reassembly, backlog->counters);
}

void bora_slow_path_destroy(struct bora_slow_path *services)
{
    bora_reassembly_destroy(&services->reassembly);
}

static enum bora_port_counter serve(struct bora_slow_path *services,
                                    const struct bora_packet *packet, bora_time now)
{
    if (packet->ethertype == BORA_ETHERTYPE_ARP)
        return bora_arp_input(&services->arp, packet, now);
    if (!packet->fragment && packet->protocol == BORA_PROTOCOL_IGMP)
        return bora_igmp_input(&services->igmp, packet, now);
    if (!packet->fragment && packet->protocol == BORA_PROTOCOL_ICMP)
        return bora_icmp_input(services->arp.host, services->arp.backlog, packet);
    return BORA_PORT_RX_OTHER_PROTOCOL;
}

bool bora_slow_path_input(struct bora_slow_path *services, const struct bora_packet *packet,
                          struct bora_datagram *datagram, bora_time now)
{
    bora_counter *counters = services->reassembly.counters;
    if (packet->protocol != BORA_PROTOCOL_UDP) {
        bora_counter_add(&counters[serve(services, packet, now)], 1);
        return false;
    }
    struct bora_packet whole = *packet;
    if (!bora_reassembly_add(&services->reassembly, &whole, datagram, now))
        return false;
    enum bora_port_counter verdict = bora_packet_parse_udp(services->arp.host, &whole, datagram);
    bora_counter_add(&counters[verdict], 1);
    if (verdict != BORA_ACCEPT)
        bora_buffer_release(datagram->buffer);
    return verdict == BORA_ACCEPT;
}

static bool catch_up(uint32_t *seen, const _Atomic uint32_t *events)
{
    uint32_t before = *seen;
    /* Pairs with the release in host.c's announce(). */
    *seen = atomic_load_explicit(events, memory_order_acquire);
    return *seen != before;
}

void bora_slow_path_poll(struct bora_slow_path *services, bora_time now)
{
    const struct bora_host *host = services->arp.host;
    if (catch_up(&services->link_ups, &host->link_ups)) {
        bora_arp_link_up(&services->arp, now);
        bora_igmp_link_up(&services->igmp, now);
    }
    if (catch_up(&services->group_changes, &host->group_changes))
        bora_igmp_follow(&services->igmp, now);
    if (bora_reached(now, services->arp.deadline))
        bora_arp_tick(&services->arp, now);
    if (bora_reached(now, services->igmp.deadline))
        bora_igmp_tick(&services->igmp, now);
    if (bora_reached(now, services->reassembly.deadline))
        bora_reassembly_tick(&services->reassembly, now);
}

bora_time bora_slow_path_deadline(const struct bora_slow_path *services)
{
    return bora_earlier(services->reassembly.deadline,
                        bora_earlier(services->arp.deadline, services->igmp.deadline));
}
