/* A NIC that DPDK owns. All that it is asked for is first found among what its driver reports. */
#include "pmd/dpdk/device.h"
#include "pmd/dpdk/eal.h"
#include "pmd/net/wire.h"
#include "pmd/pci_check.h"

#include <errno.h>
#include <fcntl.h>
#include <rte_ethdev.h>
#include <rte_memory.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RX_DESCRIPTORS 1024
#define TX_DESCRIPTORS 512
#define STAGED_MBUFS 128 /* that a driver takes ahead of its receive ring */
#define HELD_MBUFS (RX_DESCRIPTORS + TX_DESCRIPTORS + STAGED_MBUFS)
#define MBUF_OVERHEAD 512
#define DRIVER_MEMORY (8 << 20)
#define RSS_TYPES (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_UDP)

/* NICs count their buffers in kilobytes, and would otherwise split the longest frames. */
static uint32_t buffer_size(uint32_t mtu)
{
    return RTE_ALIGN_CEIL(BORA_ETH_SIZE + 2 * BORA_VLAN_SIZE + mtu + RTE_ETHER_CRC_LEN, 1024);
}

uint64_t bora_pci_hugepage_bytes(unsigned queue_count, uint32_t mtu)
{
    uint64_t pool = (uint64_t)(HELD_MBUFS + BORA_DEVICE_SPARE_MBUFS) *
                    (MBUF_OVERHEAD + buffer_size(RTE_MAX(mtu, (uint32_t)RTE_ETHER_MTU)));
    return DRIVER_MEMORY + queue_count * pool;
}

static int prepare(struct bora_device *device, const struct bora_spec *spec,
                   struct bora_error *error)
{
    /* A running EAL may have the memory in hand, and says so itself if it has not. */
    struct bora_pci_needs needs = {
        bora_eal_is_running() ? 0 : bora_pci_hugepage_bytes(device->queue_count, spec->mtu),
        bora_lockable_bytes()};
    struct bora_pci_device pci;
    int result = bora_pci_check("", spec->target, &needs, &pci, error);
    device->node = pci.node;
    device->memory = pci.unsafe_group ? BORA_EAL_PHYSICAL : BORA_EAL_HUGEPAGES;
    return result;
}

static int probe(struct bora_device *device, const struct bora_spec *spec, struct bora_error *error)
{
    struct bora_pci_device pci;
    bora_pci_read("", spec->target, &pci);
    /* Another port of this process may hold the group, so it is only asked about on failure. */
    int result = bora_device_probe(device, spec->target,
                                   spec->driver_args + (*spec->driver_args == ','), error);
    if (result < 0 && result != -EEXIST && bora_pci_is_taken(&pci))
        return bora_fail(error, -EBUSY,
                         "another process has it; stop that, or give it share=NAME and use "
                         "via:NAME here");
    if (result == -ENOTSUP)
        return bora_fail(error, result, "no installed DPDK driver takes a %04x:%04x", pci.vendor_id,
                         pci.device_id);
    return result;
}

/* It leaves an 82574's MSI-X vectors unmapped, and knows buffers only in powers of two. */
static bool is_e1000(const struct rte_eth_dev_info *info)
{
    return !strcmp(info->driver_name, "net_e1000_em");
}

static struct rte_eth_conf negotiate(struct bora_device *device,
                                     const struct rte_eth_dev_info *info)
{
    uint64_t rx =
        RTE_ETH_RX_OFFLOAD_UDP_CKSUM | (device->tagged ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0);
    /* Fast free holds, since a queue sends only unshared mbufs of its own pool. */
    uint64_t tx = RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
    uint64_t rss = device->queue_count > 1 ? RSS_TYPES & info->flow_type_rss_offloads : 0;
    struct rte_eth_conf conf = {
        .rxmode = {.mq_mode = rss ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE,
                   .mtu = device->mtu,
                   .offloads = rx & info->rx_offload_capa},
        .txmode.offloads = tx & info->tx_offload_capa,
        .rx_adv_conf.rss_conf.rss_hf = rss,
        .intr_conf = {.lsc = *info->dev_flags & RTE_ETH_DEV_INTR_LSC && !is_e1000(info),
                      .rxq = device->offloads.rx_interrupts}};
    device->offloads.rss = rss;
    device->offloads.rx_checksum = conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM;
    device->offloads.tx_checksum = conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
    device->offloads.link_events = conf.intr_conf.lsc;
    return conf;
}

/* On DPDK's interrupt thread. */
static int on_link_event(uint16_t id, enum rte_eth_event_type type, void *device, void *unused)
{
    (void)id, (void)type, (void)unused;
    return eventfd_write(((const struct bora_device *)device)->event_fd, 1);
}

/* Without MSI-X, a queue's descriptor is the blocking one that DPDK's own thread reads, and the
 * driver has given up link events for it. */
static int find_interrupts(struct bora_device *device, struct bora_error *error)
{
    for (uint16_t i = 0; i < (uint16_t)device->queue_count; i++) {
        int fd = device->queues[i].fd = rte_eth_dev_rx_intr_ctl_q_get_fd(device->id, i);
        if (fd < 0 || !(fcntl(fd, F_GETFL) & O_NONBLOCK))
            return bora_fail(error, -ENOTSUP, "a queue has no interrupt of its own");
    }
    return 0;
}

static int start(struct bora_device *device, const struct bora_spec *spec, struct bora_error *error)
{
    struct rte_eth_dev_info info;
    int result = bora_device_describe(device, spec, &info, error);
    if (result < 0)
        return result;
    struct rte_eth_conf conf = negotiate(device, &info);
    uint32_t buffer = buffer_size(device->mtu);
    struct bora_device_rings rings = {RX_DESCRIPTORS, TX_DESCRIPTORS,
                                      is_e1000(&info) ? rte_align32pow2(buffer) : buffer};
    if ((result = bora_device_set_up(device, &conf, rings, error)) < 0)
        return result;
    if (conf.intr_conf.lsc)
        rte_eth_dev_callback_register(device->id, RTE_ETH_EVENT_INTR_LSC, on_link_event, device);
    if ((result = bora_device_start(device, error)) < 0)
        return result;
    if (conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER &&
        (result = rte_eth_dev_vlan_filter(device->id, device->vlan, 1)) < 0)
        return bora_eal_fail(error, result, "the NIC refuses the VLAN");
    return device->offloads.rx_interrupts ? find_interrupts(device, error) : 0;
}

static void remove_nic(struct bora_device *device)
{
    while (device->offloads.link_events &&
           rte_eth_dev_callback_unregister(device->id, RTE_ETH_EVENT_INTR_LSC, on_link_event,
                                           device) == -EAGAIN)
        usleep(100);
    device->offloads = (struct bora_device_offloads){0};
    for (unsigned i = 0; i < device->queue_count; i++)
        device->queues[i].fd = -1;
    bora_device_remove(device);
}

static int add_size(const struct rte_memseg_list *list, const struct rte_memseg *segment, void *sum)
{
    (void)list;
    *(uint64_t *)sum += segment->len;
    return 0;
}

/* DPDK carries on when VFIO will not map a page, and the NIC then silently receives nothing. */
static int check_mapped(struct bora_error *error)
{
    uint64_t bytes = 0;
    rte_memseg_walk(add_size, &bytes);
    if (bytes <= bora_lockable_bytes())
        return 0;
    return bora_fail(error, -EPERM, "it needs leave to lock %llu MB (ulimit -l unlimited)",
                     (unsigned long long)bytes >> 20);
}

static int open_nic(struct bora_device *device, const struct bora_spec *spec,
                    struct bora_error *error)
{
    if ((device->event_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0)
        return bora_fail_errno(error, "cannot watch the link");
    /* No driver reports whether it has receive interrupts, and asking can leave one broken. */
    for (bool interrupts = device->sleepers;; interrupts = false) {
        device->offloads.rx_interrupts = interrupts;
        int result = probe(device, spec, error);
        if (result < 0)
            return result;
        result = start(device, spec, error);
        if (result == 0 || !interrupts)
            return result < 0 ? result : check_mapped(error);
        remove_nic(device);
        bora_eal_forget_complaint();
    }
}

static uint64_t maintain(struct bora_device *device, uint64_t now)
{
    eventfd_t events = 0;
    eventfd_read(device->event_fd, &events);
    uint32_t link_ups = device->link_ups;
    uint64_t next = bora_device_watch(device, now);
    /* A link that went and came between two looks may lead to another switch port. */
    if (events > 1 && bora_device_link_up(device) && device->link_ups == link_ups)
        device->link_ups++;
    return next;
}

static void close_nic(struct bora_device *device)
{
    remove_nic(device);
    if (device->event_fd >= 0)
        close(device->event_fd);
}

const struct bora_driver bora_driver_pci = {.held_mbufs = HELD_MBUFS,
                                            .prepare = prepare,
                                            .open = open_nic,
                                            .maintain = maintain,
                                            .close = close_nic};
