/* Sets up a NIC that DPDK owns. It is asked only for what its driver reports. */
#include "pmd/dpdk/nic.h"
#include "pmd/dpdk/packet_socket.h"
#include "pmd/dpdk/pci_check.h"
#include "pmd/net/wire.h"
#include "pmd/os/fd.h"
#include "pmd/os/interface.h"
#include "pmd/os/interface_use.h"

#include <errno.h>
#include <fcntl.h>
#include <rte_ethdev.h>
#include <rte_flow.h>
#include <rte_memory.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define RX_DESCRIPTORS 1024
#define TX_DESCRIPTORS 512
#define STAGED_MBUFS 128 /* that a driver takes ahead of its receive ring */
#define HELD_MBUFS (RX_DESCRIPTORS + TX_DESCRIPTORS + STAGED_MBUFS + BORA_MBUFS_RESERVE)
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
    uint64_t pool = (uint64_t)(HELD_MBUFS + BORA_MBUFS_SPARE) *
                    (MBUF_OVERHEAD + buffer_size(RTE_MAX(mtu, (uint32_t)RTE_ETHER_MTU)));
    return DRIVER_MEMORY + queue_count * pool;
}

/* DPDK's driver would bring the interface up, and Bora's rule would take the address's traffic. */
static int check_interface(const struct bora_pci_device *pci, const struct bora_spec *spec,
                           struct bora_error *error)
{
    if (*pci->interface && !(bora_interface_flags(if_nametoindex(pci->interface)) & IFF_UP))
        return bora_fail(error, -ENETDOWN, "its interface is down (ip link set %s up)",
                         pci->interface);
    if (bora_kernel_has_address(spec->subnet.ip))
        return bora_fail(error, -EADDRINUSE,
                         "the kernel has that address; give ip= another, or use xdp:%s",
                         pci->interface);
    return 0;
}

static int prepare(struct bora_device *device, const struct bora_spec *spec,
                   enum bora_eal_memory *memory, struct bora_error *error)
{
    /* A running EAL may have the memory in hand, and says so itself if it has not. */
    struct bora_pci_needs needs = {
        bora_eal_is_running() ? 0 : bora_pci_hugepage_bytes(device->queue_count, spec->mtu),
        bora_lockable_bytes()};
    struct bora_pci_device pci = {0};
    int result = bora_pci_check("", spec->target, &needs, &pci, error);
    device->node = pci.node;
    *memory = pci.unsafe_group ? BORA_EAL_PHYSICAL : BORA_EAL_HUGEPAGES;
    return result == 0 && bora_pci_keeps_driver(&pci) ? check_interface(&pci, spec, error) : result;
}

static const enum rte_eth_event_type events[] = {RTE_ETH_EVENT_INTR_LSC, RTE_ETH_EVENT_INTR_RESET,
                                                 RTE_ETH_EVENT_INTR_RMV};

/* On one of DPDK's threads. */
static int on_event(uint16_t id, enum rte_eth_event_type type, void *argument, void *unused)
{
    (void)id, (void)unused;
    const struct bora_device *device = argument;
    struct bora_nic *nic = device->driver_state;
    if (type == RTE_ETH_EVENT_INTR_LSC)
        atomic_fetch_add_explicit(&nic->link_events, 1, memory_order_relaxed);
    else
        atomic_store_explicit(type == RTE_ETH_EVENT_INTR_RMV ? &nic->was_removed : &nic->was_reset,
                              true, memory_order_relaxed);
    return eventfd_write(device->event_fd, 1);
}

static int probe(struct bora_device *device, struct bora_error *error)
{
    const struct bora_nic *nic = device->driver_state;
    struct bora_pci_device pci;
    bora_pci_read("", nic->spec.target, &pci);
    char arguments[sizeof nic->spec.driver_args + 64];
    snprintf(arguments, sizeof arguments, "%s%s%s", nic->spec.driver_args, nic->key ? "," : "",
             nic->key ? nic->key : "");
    int result =
        bora_device_probe(device, nic->spec.target, arguments + (*arguments == ','), error);
    for (size_t i = 0; result == 0 && i < RTE_DIM(events); i++)
        rte_eth_dev_callback_register(device->id, events[i], on_event, device);
    /* Another port of this process may hold the group, so it is only asked about on failure. */
    if (result < 0 && result != -EEXIST && bora_pci_is_taken(&pci))
        return bora_fail(error, -EBUSY,
                         "another process has it; stop that, or give it share=NAME and use "
                         "via:NAME here");
    if (result == -ENOTSUP)
        return bora_fail(error, result, "no installed DPDK driver takes a %04x:%04x", pci.vendor_id,
                         pci.device_id);
    return result;
}

static void release(struct bora_device *device)
{
    for (size_t i = 0; device->id != RTE_MAX_ETHPORTS && i < RTE_DIM(events); i++)
        while (rte_eth_dev_callback_unregister(device->id, events[i], on_event, device) == -EAGAIN)
            usleep(100);
    bora_device_release(device);
}

static struct rte_eth_conf negotiate(struct bora_device *device,
                                     const struct rte_eth_dev_info *info)
{
    bool bifurcated = device->quirks->bifurcated;
    uint64_t rx = RTE_ETH_RX_OFFLOAD_UDP_CKSUM |
                  (device->tagged && !bifurcated ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0);
    /* Fast free holds, since a queue sends only unshared mbufs of its own pool. */
    uint64_t tx = RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
    uint64_t rss =
        device->queue_count > 1 && !bifurcated ? RSS_TYPES & info->flow_type_rss_offloads : 0;
    struct rte_eth_conf conf = {
        .rxmode = {.mq_mode = rss ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE,
                   /* Such a driver sets the kernel interface's MTU to this. */
                   .mtu = bifurcated ? bora_interface_mtu(device->interface) : device->mtu,
                   .offloads = rx & info->rx_offload_capa},
        .txmode.offloads = tx & info->tx_offload_capa,
        .rx_adv_conf.rss_conf.rss_hf = rss,
        .intr_conf = {.lsc = *info->dev_flags & RTE_ETH_DEV_INTR_LSC &&
                             !device->quirks->no_link_events,
                      .rmv = !!(*info->dev_flags & RTE_ETH_DEV_INTR_RMV),
                      .rxq = device->offloads.rx_interrupts}};
    device->offloads.rss = rss;
    device->offloads.rx_checksum = conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM;
    device->offloads.tx_checksum = conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
    device->offloads.vlan_filter = conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
    device->offloads.link_events = conf.intr_conf.lsc;
    return conf;
}

static int configure(struct bora_device *device, struct bora_error *error)
{
    const struct bora_nic *nic = device->driver_state;
    struct rte_eth_dev_info info;
    int result = bora_device_describe(device, &nic->spec, &info, error);
    if (result < 0)
        return result;
    if (device->quirks->bifurcated &&
        (result = rte_flow_isolate(device->id, 1, &(struct rte_flow_error){0})) < 0)
        return bora_eal_fail(error, result, "cannot leave the kernel its traffic");
    struct rte_eth_conf conf = negotiate(device, &info);
    /* A full queue must not hold up the others, nor a lone frame wait for more to be reported. */
    struct rte_eth_rxconf receiving = info.default_rxconf;
    receiving.rx_drop_en = 1;
    receiving.rx_thresh.wthresh = RTE_MIN(receiving.rx_thresh.wthresh, 1);
    uint32_t buffer = buffer_size(conf.rxmode.mtu);
    struct bora_device_rings rings = {
        RX_DESCRIPTORS, TX_DESCRIPTORS,
        device->quirks->power_of_two_buffers ? rte_align32pow2(buffer) : buffer, &receiving};
    return bora_device_set_up(device, &conf, rings, error);
}

/* A PAUSE frame stops all of a link's traffic, and can spread through the switch. On a NIC that the
 * kernel also drives, the setting is the administrator's. */
static void refuse_pause(struct bora_device *device)
{
    struct rte_eth_fc_conf control;
    /* This tells what was last negotiated, which without a link is nothing. */
    if (device->quirks->bifurcated || rte_eth_dev_flow_ctrl_get(device->id, &control) < 0 ||
        (control.mode == RTE_ETH_FC_NONE && !device->quirks->pauses))
        return;
    control.mode = RTE_ETH_FC_NONE;
    if (rte_eth_dev_flow_ctrl_set(device->id, &control) < 0)
        bora_fail(&device->status.trouble, 0,
                  "the NIC keeps its PAUSE frames on; turn flow control off on the switch's port");
}

static bool is_taken(const struct bora_device *device, int fd)
{
    for (unsigned i = 0; i < device->queue_count; i++)
        if (device->queues[i].interrupt_fd == fd)
            return true;
    return false;
}

/* Without MSI-X, a queue's descriptor is the blocking one that DPDK's own thread reads, and the
 * driver has given up link events for it. With too few vectors, queues share one. */
static int find_interrupts(struct bora_device *device, struct bora_error *error)
{
    for (uint16_t i = 0; i < (uint16_t)device->queue_count; i++) {
        struct bora_device_queue *queue = &device->queues[i];
        int fd = rte_eth_dev_rx_intr_ctl_q_get_fd(device->id, i);
        if (fd < 0 || !(fcntl(fd, F_GETFL) & O_NONBLOCK) || is_taken(device, fd))
            return bora_fail(error, -ENOTSUP, "a queue has no interrupt of its own");
        /* Workers sleep on a descriptor that outlasts the driver's. */
        if (queue->fd < 0)
            queue->fd = epoll_create1(EPOLL_CLOEXEC);
        if (!bora_epoll_add(queue->fd, queue->interrupt_fd = fd) ||
            (i == 0 && device->packet_fd >= 0 && !bora_epoll_add(queue->fd, device->packet_fd)))
            return bora_fail_errno(error, "cannot watch a queue's interrupt");
        /* Until this, iavf shows a lone frame to no worker that spins. */
        if (device->quirks->interrupts == BORA_INTERRUPT_PLAIN)
            rte_eth_dev_rx_intr_disable(device->id, i);
    }
    return 0;
}

/* A NIC forgets all this when it stops. */
static int start(struct bora_device *device, struct bora_error *error)
{
    int result = bora_device_start(device, error);
    if (result < 0)
        return result;
    if (device->offloads.vlan_filter &&
        (result = rte_eth_dev_vlan_filter(device->id, device->vlan, 1)) < 0)
        return bora_eal_fail(error, result, "the NIC refuses the VLAN");
    refuse_pause(device);
    if (device->quirks->bifurcated) {
        if ((result = bora_packet_socket_open(device->interface, error)) < 0)
            return result;
        device->packet_fd = result;
    }
    return device->offloads.rx_interrupts ? find_interrupts(device, error) : 0;
}

static void stop(struct bora_device *device)
{
    for (unsigned i = 0; i < device->queue_count; i++) {
        struct bora_device_queue *queue = &device->queues[i];
        epoll_ctl(queue->fd, EPOLL_CTL_DEL, queue->interrupt_fd, NULL);
        queue->interrupt_fd = -1;
    }
    if (device->packet_fd >= 0) {
        epoll_ctl(device->queues[0].fd, EPOLL_CTL_DEL, device->packet_fd, NULL);
        close(device->packet_fd);
        device->packet_fd = -1;
    }
    if (device->id != RTE_MAX_ETHPORTS)
        rte_eth_dev_stop(device->id);
}

static void divert_pools(struct bora_device *device, bool divert)
{
    for (unsigned i = 0; i < device->queue_count; i++)
        bora_mbufs_divert(device->queues[i].pool, divert);
}

static int probe_again(struct bora_device *device, struct bora_error *error)
{
    bora_eal_lock();
    release(device);
    int result = probe(device, error);
    bora_eal_unlock();
    return result;
}

static int reset(struct bora_device *device, struct bora_error *error)
{
    int result = device->id == RTE_MAX_ETHPORTS ? -ENOTSUP : rte_eth_dev_reset(device->id);
    if (result == -ENOTSUP)
        return probe_again(device, error);
    return result < 0 ? bora_eal_fail(error, result, "cannot reset the NIC") : 0;
}

int bora_nic_recover(struct bora_device *device, enum bora_nic_recovery recovery,
                     struct bora_error *error)
{
    bool was_running = bora_device_is_running(device);
    bora_device_set_running(device, false);
    divert_pools(device, true);
    if (was_running) /* some drivers would keep the rules, and others drop them */
        rte_flow_flush(device->id, &(struct rte_flow_error){0});
    stop(device);
    bora_eal_clear_log_error();
    int result = 0;
    if (recovery != BORA_NIC_RESTART) {
        result = recovery == BORA_NIC_RESET ? reset(device, error) : probe_again(device, error);
        if (result == 0)
            result = configure(device, error);
    }
    if (result < 0 || (result = start(device, error)) < 0)
        return result;
    divert_pools(device, false);
    bora_device_set_running(device, true);
    return 0;
}

static void remove_nic(struct bora_device *device)
{
    stop(device);
    release(device);
    bora_device_remove(device);
    device->offloads = (struct bora_device_offloads){0};
    for (unsigned i = 0; i < device->queue_count; i++) {
        bora_fd_close(device->queues[i].fd);
        device->queues[i].fd = -1;
    }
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

static bool has_key(const char *arguments, const char *key)
{
    size_t length = strcspn(key, "=") + 1;
    for (const char *at = arguments; (at = strchr(at, ','));)
        if (!strncmp(++at, key, length))
            return true;
    return false;
}

/* The driver is known only after a probe, so a NIC whose quirks have a key is probed twice. One
 * that the application probed keeps its keys. */
static int probe_with_key(struct bora_device *device, struct bora_error *error)
{
    struct bora_nic *nic = device->driver_state;
    bool adopted = rte_eth_dev_get_port_by_name(nic->spec.target, &(uint16_t){0}) == 0;
    int result = probe(device, error);
    struct rte_eth_dev_info info;
    if (result < 0 || adopted || nic->key || rte_eth_dev_info_get(device->id, &info) < 0)
        return result;
    const char *key = bora_quirks_of(info.driver_name)->key;
    if (!key || has_key(nic->spec.driver_args, key))
        return 0;
    nic->key = key;
    release(device);
    return probe(device, error);
}

static int open_nic(struct bora_device *device, const struct bora_spec *spec,
                    struct bora_error *error)
{
    struct bora_nic *nic = device->driver_state = calloc(1, sizeof *nic);
    if (!nic)
        return bora_fail(error, -ENOMEM, "out of memory");
    nic->spec = *spec;
    if ((device->event_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0)
        return bora_fail_errno(error, "cannot watch the link");
    /* No driver reports whether it has receive interrupts, and asking can leave one broken. */
    for (bool interrupts = device->may_sleep;; interrupts = false) {
        device->offloads.rx_interrupts = interrupts;
        int result = probe_with_key(device, error);
        if (result < 0)
            return result;
        if ((result = configure(device, error)) == 0)
            result = start(device, error);
        if (result == 0 || !interrupts)
            return result < 0 ? result : check_mapped(error);
        remove_nic(device);
        bora_eal_clear_log_error();
    }
}

static void close_nic(struct bora_device *device)
{
    remove_nic(device);
    bora_fd_close(device->event_fd);
    free(device->driver_state);
}

const struct bora_driver bora_driver_pci = {.held_mbufs = HELD_MBUFS,
                                            .prepare = prepare,
                                            .open = open_nic,
                                            .maintain = bora_nic_watch,
                                            .close = close_nic};
