#include "pmd/dpdk/multicast_filter.h"

#include "pmd/net/wire.h"

#include <rte_ethdev.h>

#define ALL_HOSTS 0xe0000001 /* where IGMP queries go */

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
    if (!contains(list, &mac))
        list->macs[list->count++] = mac;
}

static bool change_addresses(struct bora_mac_list *added, uint16_t device,
                             struct bora_mac_list *wanted)
{
    for (unsigned i = added->count; i-- > 0;) {
        if (contains(wanted, &added->macs[i]))
            continue;
        rte_eth_dev_mac_addr_remove(device, &added->macs[i]);
        added->macs[i] = added->macs[--added->count];
    }
    for (unsigned i = 0; i < wanted->count; i++) {
        if (contains(added, &wanted->macs[i]))
            continue;
        if (rte_eth_dev_mac_addr_add(device, &wanted->macs[i], 0) < 0)
            return false;
        added->macs[added->count++] = wanted->macs[i];
    }
    return true;
}

static bool apply(struct bora_multicast_filter *filter, uint16_t device,
                  struct bora_mac_list *wanted)
{
    switch (filter->way) {
    case BORA_FILTER_LIST:
        return rte_eth_dev_set_mc_addr_list(device, wanted->macs, wanted->count) == 0;
    case BORA_FILTER_ADDRESSES:
        return change_addresses(&filter->added, device, wanted);
    case BORA_FILTER_ALL_MULTICAST:
        return rte_eth_allmulticast_enable(device) == 0;
    case BORA_FILTER_PROMISCUOUS:
        return rte_eth_promiscuous_enable(device) == 0;
    default:
        return true;
    }
}

void bora_multicast_filter_follow(struct bora_multicast_filter *filter, uint16_t device,
                                  const struct bora_set *groups)
{
    struct bora_mac_list wanted = {0};
    include(&wanted, ALL_HOSTS);
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++)
        if (bora_set_at(groups, slot))
            include(&wanted, (uint32_t)bora_set_at(groups, slot));
    while (!apply(filter, device, &wanted))
        filter->way++;
}
