#include "pmd/dpdk/quirks.h"

#include <rte_common.h>
#include <rte_version.h>
#include <string.h>

/* From 26.03 iavf would reset itself on a thread of its own, and use the workers' pools there. */
#if RTE_VERSION >= RTE_VERSION_NUM(26, 3, 0, 0)
#define IAVF_KEY "auto_reset=0"
#else
#define IAVF_KEY NULL
#endif

/* The functions named are DPDK's. */
static const struct bora_quirks known[] = {
    /* em_hardware_init(). It leaves an 82574's MSI-X vectors unmapped. */
    {"net_e1000_em", .no_link_events = true, .pauses = true, .power_of_two_buffers = true},
    /* igb_hardware_init() and eth_igc_start() */
    {"net_e1000_igb", .pauses = true},
    {"net_igc", .pauses = true},
    /* e1000_update_mc_addr_list_vf() */
    {"net_e1000_igb_vf", .virtual_function = true, .list_room = 30},
    /* ixgbe_dev_interrupt_action() masks link events for up to 4 s after each one.
     * ixgbe_dev_rx_queue_intr_disable() masks vector n for queue n, whose vector is n + 1. */
    {"net_ixgbe", .no_link_events = true, .interrupts = BORA_INTERRUPT_NEVER_OFF},
    /* ixgbe_update_mc_addr_list_vf(). ixgbevf_dev_rx_queue_intr_disable() ignores its queue. */
    {"net_ixgbe_vf", .virtual_function = true, .list_room = 30,
     .interrupts = BORA_INTERRUPT_NEVER_OFF},
    /* i40e_dev_rx_queue_intr_disable() does not set WB_ON_ITR, as ice's and iavf's do. */
    {"net_i40e", .interrupts = BORA_INTERRUPT_RENEWED, .drops_without_link = true},
    /* __vsi_queues_bind_intr() */
    {"net_ice", .key = "rx_low_latency=1", .drops_without_link = true},
    /* iavf_set_mc_addr_list() */
    {"net_iavf", .key = IAVF_KEY, .virtual_function = true, .list_has_gap = true,
     .drops_without_link = true},
    /* virtio_mac_addr_add() sends the host its table only as far as the first free entry. */
    {"net_virtio", .keeps_addresses = true, .drops_without_link = true},
    /* mlx5_rx_intr_disable() and mlx4_rx_intr_disable() count the events that they read. */
    {"mlx5_pci", .bifurcated = true, .interrupts = BORA_INTERRUPT_DRIVER_READS},
    {"net_mlx4", .bifurcated = true, .interrupts = BORA_INTERRUPT_DRIVER_READS},
};

const struct bora_quirks *bora_quirks_of(const char *driver)
{
    static const struct bora_quirks none;
    for (size_t i = 0; i < RTE_DIM(known); i++)
        if (!strcmp(known[i].driver, driver))
            return &known[i];
    return &none;
}
