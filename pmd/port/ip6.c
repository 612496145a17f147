#include "pmd/port/ip6.h"

#include "pmd/os/memory.h"
#include "pmd/port/port.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define ENTRIES 16384 /* four for each participant that an engine can know */
#define SOURCES 64
#define CHOICES 8 /* handles that one address can have */

/* One thread writes an entry, and any may read it. The handle is 0 while the address changes. */
struct entry {
    _Atomic uint32_t handle;
    _Atomic uint64_t halves[2];
    uint64_t kept_at; /* control's: the table's `keeps` then, or 0 */
};

/* In both arrays a handle's index is its remainder. */
struct bora_ip6_table {
    uint64_t seed;
    unsigned holders;
    bool resident; /* from its first address on, so that it costs IPv4 nothing */
    uint64_t keeps;
    struct entry sources[SOURCES]; /* the receiving queue's */
    struct entry entries[ENTRIES]; /* control's */
};

struct in6_addr bora_ip6_group(uint32_t group, bool link_scope)
{
    struct in6_addr address = {.s6_addr = {0xff, link_scope ? 0x02 : 0x1e, [10] = 0xff, 0xff}};
    address.s6_addr32[3] = htonl(group);
    return address;
}

struct bora_ip6_table *bora_ip6_table_create(uint64_t seed)
{
    struct bora_ip6_table *table = bora_memory_map_sparse(sizeof *table);
    if (!table)
        return NULL;
    table->seed = seed;
    return bora_ip6_table_hold(table);
}

struct bora_ip6_table *bora_ip6_table_hold(struct bora_ip6_table *table)
{
    table->holders++;
    return table;
}

void bora_ip6_table_release(struct bora_ip6_table *table)
{
    if (table && !--table->holders)
        bora_memory_unmap(table, sizeof *table);
}

/* The seed is secret, so that an attacker cannot choose addresses that evict a given one. */
static uint32_t handle_of(const struct bora_ip6_table *table, const struct in6_addr *address,
                          unsigned choice)
{
    uint64_t hash = table->seed + choice;
    for (unsigned i = 0; i < 4; i++) {
        hash = (hash * UINT64_C(0x9e3779b97f4a7c15) ^ address->s6_addr32[i]) *
               UINT64_C(0xd6e8feb86659fd93);
        hash ^= hash >> 32;
    }
    return IN6_IS_ADDR_MULTICAST(address) ? 231u << 24 | (uint32_t)hash >> 8
                                          : 0xfu << 28 | (uint32_t)hash >> 4;
}

/* Each release pairs with an acquire in read_entry(). Whoever sees a new half then also sees that
 * the old handle has gone. */
static void write_entry(struct entry *entry, uint32_t handle, const struct in6_addr *address)
{
    uint64_t halves[2];
    memcpy(halves, address, sizeof halves);
    atomic_store_explicit(&entry->handle, 0, memory_order_relaxed);
    for (unsigned i = 0; i < 2; i++)
        atomic_store_explicit(&entry->halves[i], halves[i], memory_order_release);
    atomic_store_explicit(&entry->handle, handle, memory_order_release);
}

static bool read_entry(const struct entry *entry, uint32_t handle, struct in6_addr *address)
{
    if (atomic_load_explicit(&entry->handle, memory_order_acquire) != handle)
        return false;
    uint64_t halves[2];
    for (unsigned i = 0; i < 2; i++)
        halves[i] = atomic_load_explicit(&entry->halves[i], memory_order_acquire);
    memcpy(address, halves, sizeof halves);
    return atomic_load_explicit(&entry->handle, memory_order_relaxed) == handle;
}

/* 0 if the table lacks the address. */
static uint32_t look_up(const struct bora_ip6_table *table, const struct in6_addr *address)
{
    for (unsigned choice = 0; choice < CHOICES; choice++) {
        uint32_t handle = handle_of(table, address, choice);
        struct in6_addr found;
        if (read_entry(&table->entries[handle % ENTRIES], handle, &found) &&
            IN6_ARE_ADDR_EQUAL(&found, address))
            return handle;
    }
    return 0;
}

/* The entry with the lowest rank is evicted first. */
static uint64_t eviction_rank(const struct bora_ip6_table *table, uint32_t handle)
{
    const struct entry *entry = &table->entries[handle % ENTRIES];
    return entry->kept_at + (atomic_load_explicit(&entry->handle, memory_order_relaxed) != 0);
}

uint32_t bora_ip6_add(struct bora_ip6_table *table, const struct in6_addr *address)
{
    if (!table->resident)
        bora_memory_fill(table, sizeof *table);
    table->resident = true;
    uint32_t handle = look_up(table, address);
    if (handle)
        return handle;
    for (unsigned choice = 0; choice < CHOICES; choice++) {
        uint32_t other = handle_of(table, address, choice);
        if (!handle || eviction_rank(table, other) < eviction_rank(table, handle))
            handle = other;
    }
    table->entries[handle % ENTRIES].kept_at = 0;
    write_entry(&table->entries[handle % ENTRIES], handle, address);
    return handle;
}

void bora_ip6_keep(struct bora_ip6_table *table, uint32_t ip)
{
    if (table && ip && read_entry(&table->entries[ip % ENTRIES], ip, &(struct in6_addr){0}))
        table->entries[ip % ENTRIES].kept_at = ++table->keeps;
}

uint32_t bora_ip6_add_kept(struct bora_ip6_table *table, const struct in6_addr *address)
{
    uint32_t handle = bora_ip6_add(table, address);
    bora_ip6_keep(table, handle);
    return handle;
}

uint32_t bora_ip6_source(struct bora_ip6_table *table, const struct in6_addr *address)
{
    uint32_t handle = look_up(table, address);
    if (handle)
        return handle;
    handle = handle_of(table, address, 0);
    write_entry(&table->sources[handle % SOURCES], handle, address);
    return handle;
}

bool bora_ip6_find(const struct bora_ip6_table *table, uint32_t ip, struct in6_addr *address)
{
    return table && ip &&
           (read_entry(&table->entries[ip % ENTRIES], ip, address) ||
            read_entry(&table->sources[ip % SOURCES], ip, address));
}

bool bora_ip6_destination(const struct bora_ip6_table *table, uint32_t ip, struct in6_addr *address)
{
    if (bora_ip6_find(table, ip, address))
        return true;
    *address = bora_ip_is_multicast(ip) ? bora_ip6_group(ip, false) : in6addr_any;
    return bora_ip_is_multicast(ip);
}

struct bora_ip_text bora_ip_text(const struct bora_ip6_table *table, uint32_t ip)
{
    struct bora_ip_text text = {"an IPv6 address"};
    struct in6_addr address;
    if (bora_ip6_find(table, ip, &address))
        inet_ntop(AF_INET6, &address, text.text, sizeof text.text);
    else if (!table || !bora_ip_is_ip6_host(ip))
        snprintf(text.text, sizeof text.text, BORA_IP_FORMAT, BORA_IP_PARTS(ip));
    return text;
}

struct bora_ip_text bora_ip_and_port_text(const struct bora_ip6_table *table, uint32_t ip,
                                          uint16_t udp_port)
{
    struct bora_ip_text host = bora_ip_text(table, ip), both;
    bool brackets = strchr(host.text, ':');
    snprintf(both.text, sizeof both.text, "%s%.45s%s:%u", brackets ? "[" : "", host.text,
             brackets ? "]" : "", udp_port);
    return both;
}
