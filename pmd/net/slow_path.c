#include "pmd/net/slow_path.h"

#include "pmd/net/icmp.h"

int bora_slow_path_init(struct bora_slow_path *slow_path, struct bora_host *host,
                        struct bora_backlog *backlog, uint64_t seed)
{
    slow_path->arp.host = host;
    slow_path->arp.backlog = backlog;
    slow_path->arp.deadline = BORA_NEVER;
    slow_path->igmp.host = host;
    slow_path->igmp.backlog = backlog;
    slow_path->igmp.deadline = BORA_NEVER;
    slow_path->igmp.random = seed ^ host->mac;
    return bora_reassembly_init(&slow_path->reassembly, backlog->counters);
}

void bora_slow_path_destroy(struct bora_slow_path *slow_path)
{
    bora_reassembly_destroy(&slow_path->reassembly);
}

static enum bora_port_counter serve(struct bora_slow_path *slow_path,
                                    const struct bora_packet *packet, bora_time now)
{
    if (packet->ethertype == BORA_ETHERTYPE_ARP)
        return bora_arp_input(&slow_path->arp, packet, now);
    if (!packet->fragment && packet->protocol == BORA_PROTOCOL_IGMP)
        return bora_igmp_input(&slow_path->igmp, packet, now);
    if (!packet->fragment && packet->protocol == BORA_PROTOCOL_ICMP)
        return bora_icmp_input(slow_path->arp.host, slow_path->arp.backlog, packet);
    return BORA_PORT_RX_OTHER_PROTOCOL;
}

bool bora_slow_path_input(struct bora_slow_path *slow_path, const struct bora_packet *packet,
                          struct bora_datagram *datagram, bora_time now)
{
    bora_counter *counters = slow_path->reassembly.counters;
    if (packet->protocol != BORA_PROTOCOL_UDP) {
        bora_counter_add(&counters[serve(slow_path, packet, now)], 1);
        return false;
    }
    struct bora_packet whole = *packet;
    if (!bora_reassembly_add(&slow_path->reassembly, &whole, datagram, now))
        return false;
    enum bora_port_counter verdict =
        bora_packet_accept_udp(slow_path->arp.host, &whole, false, datagram);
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

void bora_slow_path_poll(struct bora_slow_path *slow_path, bora_time now)
{
    const struct bora_host *host = slow_path->arp.host;
    if (catch_up(&slow_path->link_ups, &host->link_ups)) {
        bora_arp_link_up(&slow_path->arp, now);
        bora_igmp_link_up(&slow_path->igmp, now);
    }
    if (catch_up(&slow_path->group_changes, &host->group_changes))
        bora_igmp_follow(&slow_path->igmp, now);
    if (bora_reached(now, slow_path->arp.deadline))
        bora_arp_tick(&slow_path->arp, now);
    if (bora_reached(now, slow_path->igmp.deadline))
        bora_igmp_tick(&slow_path->igmp, now);
    if (bora_reached(now, slow_path->reassembly.deadline))
        bora_reassembly_tick(&slow_path->reassembly, now);
}

bora_time bora_slow_path_deadline(const struct bora_slow_path *slow_path)
{
    return bora_earlier(slow_path->reassembly.deadline,
                        bora_earlier(slow_path->arp.deadline, slow_path->igmp.deadline));
}
