#include "pmd/net/arp.h"

#include "pmd/net/headers.h"

enum {
    OPERATION = 6,
    SENDER_MAC = 8,
    SENDER_IP = 14,
    TARGET_MAC = 18,
    TARGET_IP = 24,
    SIZE = 28
};
enum {
    REQUEST = 1,
    REPLY = 2
};

/* Ethernet and IPv4, and the sizes of their addresses. */
static const uint8_t preamble[] = {0, 1, 8, 0, 6, 4};

static struct bora_neighbour *set_of(struct bora_arp *arp, uint32_t ip)
{
    return &arp->neighbours[(ip ^ ip >> 8) % BORA_ARP_SETS * BORA_ARP_WAYS];
}

static uint32_t ip_of(const struct bora_neighbour *neighbour)
{
    /* Pairs with the store in allocate(): the last owner's Ethernet address is gone. */
    return atomic_load_explicit(&neighbour->ip, memory_order_acquire);
}

static bool is_used(const struct bora_neighbour *neighbour)
{
    return atomic_load_explicit(&neighbour->used, memory_order_relaxed);
}

static struct bora_neighbour *find(struct bora_arp *arp, uint32_t ip)
{
    struct bora_neighbour *set = set_of(arp, ip);
    for (unsigned i = 0; i < BORA_ARP_WAYS; i++)
        if (ip_of(&set[i]) == ip)
            return &set[i];
    return NULL;
}

uint64_t bora_arp_lookup(struct bora_arp *arp, uint32_t ip, uint32_t version)
{
    struct bora_neighbour *neighbour = find(arp, ip);
    if (!neighbour)
        return 0;
    atomic_store_explicit(&neighbour->used, true, memory_order_relaxed);
    /* Pairs with the store in confirm(). If the entry has changed hands since find(), this makes
     * the version that forget() raised visible. */
    uint64_t mac = atomic_load_explicit(&neighbour->mac, memory_order_acquire);
    return bora_host_version(arp->host) == version ? mac : 0;
}

static void schedule(struct bora_arp *arp, struct bora_neighbour *neighbour, bora_time due)
{
    neighbour->due = due;
    arp->deadline = bora_earlier(arp->deadline, due);
}

static void forget(struct bora_arp *arp, struct bora_neighbour *neighbour)
{
    /* Relaxed: the version publishes both. */
    atomic_store_explicit(&neighbour->mac, 0, memory_order_relaxed);
    atomic_store_explicit(&neighbour->ip, 0, memory_order_relaxed);
    bora_host_changed(arp->host);
}

/* Takes a free entry, else an unused one, else the one that is due soonest. */
static struct bora_neighbour *allocate(struct bora_arp *arp, uint32_t ip)
{
    struct bora_neighbour *set = set_of(arp, ip);
    struct bora_neighbour *victim = set;
    for (struct bora_neighbour *other = set + 1; other < set + BORA_ARP_WAYS && ip_of(victim);
         other++)
        if (!ip_of(other) ||
            (is_used(other) == is_used(victim) ? bora_before(other->due, victim->due)
                                               : is_used(victim)))
            victim = other;
    if (ip_of(victim))
        forget(arp, victim);
    victim->tries = 0;
    /* Pairs with ip_of(). */
    atomic_store_explicit(&victim->ip, ip, memory_order_release);
    return victim;
}

static void confirm(struct bora_arp *arp, struct bora_neighbour *neighbour, uint64_t mac,
                    bora_time now)
{
    neighbour->tries = 0;
    schedule(arp, neighbour, bora_after(now, BORA_ARP_LIFETIME_NS));
    /* The new version sends queues back to the table, so an entry in use is marked again. */
    atomic_store_explicit(&neighbour->used, false, memory_order_relaxed);
    /* Pairs with the acquire in bora_arp_lookup(). */
    atomic_store_explicit(&neighbour->mac, mac, memory_order_release);
    bora_host_changed(arp->host);
}

static void transmit(struct bora_arp *arp, uint16_t operation, uint64_t mac, uint32_t ip)
{
    uint8_t *frame = bora_backlog_add(arp->backlog, BORA_ETH_SIZE + SIZE);
    if (!frame)
        return;
    uint8_t *packet = bora_headers_ethernet(
        frame, arp->host, operation == REPLY ? mac : BORA_MAC_BROADCAST, BORA_ETHERTYPE_ARP);
    memcpy(packet, preamble, sizeof preamble);
    bora_net_put16(packet + OPERATION, operation);
    bora_net_put_mac(packet + SENDER_MAC, arp->host->mac);
    bora_net_put32(packet + SENDER_IP, arp->host->subnet.ip);
    bora_net_put_mac(packet + TARGET_MAC, mac);
    bora_net_put32(packet + TARGET_IP, ip);
}

static void ask(struct bora_arp *arp, struct bora_neighbour *neighbour, bora_time now)
{
    transmit(arp, REQUEST, 0, ip_of(neighbour));
    neighbour->tries++;
    schedule(arp, neighbour, bora_after(now, BORA_ARP_RETRY_NS));
}

void bora_arp_resolve(struct bora_arp *arp, uint32_t ip, bora_time now)
{
    if (find(arp, ip))
        return;
    struct bora_neighbour *neighbour = allocate(arp, ip);
    atomic_store_explicit(&neighbour->used, true, memory_order_relaxed);
    ask(arp, neighbour, now);
}

enum bora_port_counter bora_arp_input(struct bora_arp *arp, const struct bora_packet *packet,
                                      bora_time now)
{
    const uint8_t *bytes = packet->payload;
    if (packet->size < SIZE || memcmp(bytes, preamble, sizeof preamble) != 0)
        return BORA_PORT_RX_ARP_MALFORMED;
    uint16_t operation = bora_net_get16(bytes + OPERATION);
    uint64_t mac = bora_net_get_mac(bytes + SENDER_MAC);
    uint32_t ip = bora_net_get32(bytes + SENDER_IP);
    if ((operation != REQUEST && operation != REPLY) || !mac || mac & BORA_MAC_GROUP_BIT)
        return BORA_PORT_RX_ARP_MALFORMED;
    const struct bora_subnet *subnet = &arp->host->subnet;
    if (ip == subnet->ip)
        return mac == arp->host->mac ? BORA_PORT_RX_BAD_SOURCE : BORA_PORT_RX_ADDRESS_CONFLICT;

    bool for_us = bora_net_get32(bytes + TARGET_IP) == subnet->ip;
    if (for_us && operation == REQUEST)
        transmit(arp, REPLY, mac, ip);
    /* Probes (RFC 5227) and strangers to the subnet are answered, but are no neighbours. */
    if (!bora_subnet_contains(subnet, ip) || !bora_subnet_allows_host(subnet, ip))
        return BORA_PORT_RX_ARP;
    struct bora_neighbour *neighbour = find(arp, ip);
    if (neighbour || for_us)
        confirm(arp, neighbour ? neighbour : allocate(arp, ip), mac, now);
    return BORA_PORT_RX_ARP;
}

void bora_arp_link_up(struct bora_arp *arp, bora_time now)
{
    transmit(arp, REQUEST, 0, arp->host->subnet.ip);
    for (unsigned i = 0; i < BORA_ARP_SETS * BORA_ARP_WAYS; i++) {
        struct bora_neighbour *neighbour = &arp->neighbours[i];
        /* A neighbour that has just answered needs time for the waiting queues to mark it as used.
         */
        bool unanswered = neighbour->tries > 0;
        neighbour->tries = 0;
        schedule(arp, neighbour, unanswered ? now : bora_after(now, BORA_ARP_RETRY_NS));
    }
}

void bora_arp_tick(struct bora_arp *arp, bora_time now)
{
    arp->deadline = BORA_NEVER;
    for (unsigned i = 0; i < BORA_ARP_SETS * BORA_ARP_WAYS; i++) {
        struct bora_neighbour *neighbour = &arp->neighbours[i];
        if (!ip_of(neighbour))
            continue;
        if (bora_before(now, neighbour->due))
            schedule(arp, neighbour, neighbour->due);
        else if (is_used(neighbour) && neighbour->tries < BORA_ARP_TRIES)
            ask(arp, neighbour, now);
        else
            forget(arp, neighbour);
    }
}
