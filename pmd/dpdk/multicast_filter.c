#include "pmd/dpdk/multicast_filter.h"

#include "pmd/dpdk/packet_socket.h"
#include "pmd/net/wire.h"

#include <rte_ethdev.h>

static bool contains(const struct bora_mac_list *list, const struct rte_ether_addr *mac)
{
    for (unsigned i = 0; i < list->count; i++)
        if (rte_is_same_ether_addr(&list->macs[i], mac))
            return true;
    return false;
}

/* Thirty-two groups share each Ethernet address. */
static void include(struct bora_mac_list *list, uint32_t group)
{
    struct rte_ether_addr mac;
    bora_net_put_mac(mac.addr_bytes, bora_mac_of_group(group));
    if (list->count < RTE_DIM(list->macs) && !contains(list, &mac))
        list->macs[list->count++] = mac;
}

/* Returns whether that changed anything. */
static bool update_wanted(struct bora_mac_list *wanted, const struct bora_set *groups)
{
    struct bora_mac_list joined = {0};
    include(&joined, BORA_IP_ALL_HOSTS);
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++) {
        uint64_t group = bora_set_at(groups, slot);
        if (group)
            include(&joined, (uint32_t)group);
    }
    unsigned before = wanted->count, kept = 0;
    for (unsigned i = 0; i < before; i++)
        if (contains(&joined, &wanted->macs[i]))
            wanted->macs[kept++] = wanted->macs[i];
    wanted->count = kept;
    for (unsigned i = 0; i < joined.count; i++)
        if (!contains(wanted, &joined.macs[i]))
            wanted->macs[wanted->count++] = joined.macs[i];
    return kept != before || kept != wanted->count;
}

static bool change_address(const struct bora_device *device, struct rte_ether_addr *mac, bool add)
{
    if (device->quirks->bifurcated)
        return bora_packet_socket_join(device->packet_fd, device->interface, mac->addr_bytes, add);
    return (add ? rte_eth_dev_mac_addr_add(device->id, mac, 0)
                : rte_eth_dev_mac_addr_remove(device->id, mac)) == 0;
}

static bool change_addresses(struct bora_multicast_filter *filter, const struct bora_device *device)
{
    struct bora_mac_list *added = &filter->added, *wanted = &filter->wanted;
    for (unsigned i = added->count; !device->quirks->keeps_addresses && i-- > 0;) {
        if (contains(wanted, &added->macs[i]))
            continue;
        change_address(device, &added->macs[i], false);
        added->macs[i] = added->macs[--added->count];
    }
    for (unsigned i = 0; i < wanted->count; i++) {
        if (contains(added, &wanted->macs[i]))
            continue;
        if (added->count == RTE_DIM(added->macs) || !change_address(device, &wanted->macs[i], true))
            return false;
        added->macs[added->count++] = wanted->macs[i];
    }
    return true;
}

static bool set_list(struct bora_mac_list *wanted, const struct bora_device *device)
{
    unsigned room = device->quirks->list_room;
    unsigned count = room ? RTE_MIN(room, wanted->count) : wanted->count;
    return rte_eth_dev_set_mc_addr_list(device->id, wanted->macs, count) == 0 &&
           count == wanted->count;
}

static bool apply(struct bora_multicast_filter *filter, const struct bora_device *device)
{
    switch (filter->mode) {
    case BORA_FILTER_LIST:
        return set_list(&filter->wanted, device);
    case BORA_FILTER_ADDRESSES:
    case BORA_FILTER_KERNEL:
        return change_addresses(filter, device);
    case BORA_FILTER_ALL_MULTICAST:
        return rte_eth_allmulticast_enable(device->id) == 0;
    case BORA_FILTER_PROMISCUOUS:
        return rte_eth_promiscuous_enable(device->id) == 0;
    default:
        return true;
    }
}

/* A virtual function's host may silently ignore the request for all multicast, so the table stays
 * in use. */
static void overflow(struct bora_multicast_filter *filter, struct bora_device *device)
{
    rte_eth_allmulticast_enable(device->id);
    if (!filter->overflowed)
        bora_fail(&device->status.trouble, 0,
                  "this virtual function has no room for %u multicast groups, and hears the "
                  "newest only if it is trusted: run 'ip link set PF vf N trust on' on its host, "
                  "or use fewer groups",
                  filter->wanted.count - 1);
    filter->overflowed = true;
}

void bora_multicast_filter_reset(struct bora_multicast_filter *filter,
                                 const struct bora_device *device)
{
    filter->mode = device->quirks->bifurcated     ? BORA_FILTER_KERNEL
                   : device->quirks->list_has_gap ? BORA_FILTER_ADDRESSES
                                                  : BORA_FILTER_LIST;
    filter->added.count = 0;
    filter->settled = false;
}

void bora_multicast_filter_follow(struct bora_multicast_filter *filter, struct bora_device *device,
                                  const struct bora_set *groups)
{
    if (!update_wanted(&filter->wanted, groups) && filter->settled)
        return;
    filter->settled = true;
    while (!apply(filter, device)) {
        if (device->quirks->virtual_function) {
            overflow(filter, device);
            return;
        }
        if (filter->mode == BORA_FILTER_KERNEL) {
            bora_fail(&device->status.trouble, 0, "the kernel refuses to hear a multicast group");
            return;
        }
        filter->mode++;
    }
}
