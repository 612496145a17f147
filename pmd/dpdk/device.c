#include "pmd/dpdk/driver.h"

#include "pmd/net/wire.h"
#include "pmd/os/fd.h"
#include "pmd/os/interface.h"
#include "pmd/os/numa.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <rte_bus_vdev.h>
#include <rte_dev.h>
#include <rte_devargs.h>
#include <rte_ethdev.h>

#define LINK_CHECK_NS (100 * BORA_MILLISECOND)

/* An application's own rte_eal_init() probes NICs, and leaves them unconfigured. */
static bool is_free_to_adopt(const struct bora_device *device, uint16_t id)
{
    struct rte_eth_dev_info info;
    return device->hardware && rte_eth_dev_info_get(id, &info) == 0 && !info.nb_rx_queues &&
           !info.nb_tx_queues;
}

static int take_nic(const char *address, const char *arguments, struct bora_error *error)
{
    int result = rte_eal_hotplug_add("pci", address, arguments);
    return result < 0 ? bora_eal_fail(error, result, "DPDK cannot take the device") : 0;
}

static bool has_driver(const char *vdev)
{
    struct rte_devargs parsed = {0};
    if (rte_devargs_parsef(&parsed, "vdev:%s", vdev) < 0)
        return false;
    free(parsed.data);
    return true;
}

/* Not by hotplug, where DPDK's newer stable releases refuse arguments of over 127 bytes. */
static int create_vdev(const char *name, const char *arguments, struct bora_error *error)
{
    if (!has_driver(name))
        return bora_fail(error, -ENODEV,
                         "no installed DPDK driver takes a device named %s; Debian and Ubuntu "
                         "package them as librte-net-*",
                         name);
    int result = rte_vdev_init(name, arguments);
    return result ? bora_eal_fail(error, result, "DPDK cannot create the device; check its keys")
                  : 0;
}

int bora_device_probe(struct bora_device *device, const char *name, const char *arguments,
                      struct bora_error *error)
{
    if (strlen(name) >= sizeof device->name)
        return bora_fail(error, -EINVAL, "the device's name is too long");
    uint16_t id;
    bool probed = rte_eth_dev_get_port_by_name(name, &id) == 0;
    if (probed && !is_free_to_adopt(device, id))
        return bora_fail(error, -EEXIST,
                         device->hardware ? "this process is using it already"
                                          : "this process has a device of that name; number them");
    int result = probed ? 0 : (device->hardware ? take_nic : create_vdev)(name, arguments, error);
    if (result < 0)
        return result;
    snprintf(device->name, sizeof device->name, "%s", name);
    if (rte_eth_dev_get_port_by_name(name, &id) < 0)
        return bora_fail(error, -ENODEV, "the driver made no Ethernet device of that name");
    device->id = id;
    return 0;
}

/* A kernel interface's MTU is its administrator's to set, so it is only read. */
static int choose_mtu(struct bora_device *device, const struct bora_spec *spec,
                      const struct rte_eth_dev_info *info, struct bora_error *error)
{
    uint32_t most = RTE_MIN(info->max_mtu, device->driver->page_each ? BORA_XSK_MTU : 9000);
    if (device->interface)
        most = RTE_MIN(most, bora_interface_mtu(device->interface));
    device->mtu = spec->mtu ? spec->mtu : device->interface ? most : RTE_ETHER_MTU;
    if (device->mtu > most)
        return bora_fail(error, -EINVAL, "the device's MTU is at most %u", most);
    return device->mtu < 576 ? bora_fail(error, -EINVAL, "the device's MTU is under 576") : 0;
}

/* Through a socket, so that the kernel undoes it however the process ends. */
static int open_multicast_filter(struct bora_device *device, struct bora_error *error)
{
    if (!device->interface) {
        /* Drivers that have no filter refuse, and pass everything. */
        rte_eth_allmulticast_enable(device->id);
        return 0;
    }
    struct packet_mreq request = {.mr_ifindex = (int)device->interface,
                                  .mr_type = PACKET_MR_ALLMULTI};
    device->packet_fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (device->packet_fd < 0 || setsockopt(device->packet_fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP,
                                            &request, sizeof request) < 0)
        return bora_fail_errno(error, "receiving multicast needs root or CAP_NET_RAW");
    return 0;
}

static int make_pool(struct bora_device *device, unsigned index, unsigned held,
                     uint32_t buffer_size, struct bora_error *error)
{
    struct bora_device_queue *queue = &device->queues[index];
    struct bora_mbufs_config mbufs = {.count = held + BORA_MBUFS_SPARE,
                                      .max_frame = buffer_size,
                                      .page_each = device->driver->page_each,
                                      .for_dma = device->hardware,
                                      .node = device->node};
    if ((queue->pool = bora_mbufs_create(&mbufs, &queue->returns)))
        return 0;
    return bora_eal_fail(error, -ENOMEM,
                         device->hardware
                             ? "too few hugepages for a packet pool (raise vm.nr_hugepages)"
                             : "cannot make a packet pool");
}

static int set_up_queue(struct bora_device *device, uint16_t index, struct bora_device_rings rings,
                        struct bora_error *error)
{
    const struct bora_driver *driver = device->driver;
    struct bora_device_queue *queue = &device->queues[index];
    unsigned held =
        RTE_MAX(driver->held_mbufs, (unsigned)rings.rx_descriptors + rings.tx_descriptors);
    int result = queue->pool ? 0 : make_pool(device, index, held, rings.buffer_size, error);
    if (result < 0)
        return result;
    unsigned node = (unsigned)device->node; /* BORA_NO_NODE is SOCKET_ID_ANY */
    result = rte_eth_rx_queue_setup(device->id, index, rings.rx_descriptors, node, rings.receiving,
                                    queue->pool);
    if (result == 0 && driver->queue_ready)
        driver->queue_ready(device, index);
    if (result == 0)
        result = rte_eth_tx_queue_setup(device->id, index, rings.tx_descriptors, node, NULL);
    return result < 0 ? bora_eal_fail(error, result, "cannot set up a queue") : 0;
}

int bora_device_describe(struct bora_device *device, const struct bora_spec *spec,
                         struct rte_eth_dev_info *info, struct bora_error *error)
{
    struct rte_ether_addr mac;
    int result = rte_eth_dev_info_get(device->id, info);
    if (result == 0)
        result = rte_eth_macaddr_get(device->id, &mac);
    if (result < 0)
        return bora_eal_fail(error, result, "the device does not describe itself");
    device->status.mac = bora_net_get_mac(mac.addr_bytes);
    device->driver_name = info->driver_name;
    device->quirks = bora_quirks_of(device->hardware ? info->driver_name : "");
    device->interface = !device->hardware || device->quirks->bifurcated ? info->if_index : 0;
    unsigned most = RTE_MIN(info->max_rx_queues, info->max_tx_queues);
    if (device->queue_count > most)
        return bora_fail(error, -EINVAL, "%u workers need a queue each, and the device has %u",
                         device->queue_count, most);
    return choose_mtu(device, spec, info, error);
}

int bora_device_set_up(struct bora_device *device, const struct rte_eth_conf *conf,
                       struct bora_device_rings rings, struct bora_error *error)
{
    uint16_t count = (uint16_t)device->queue_count;
    int result = rte_eth_dev_configure(device->id, count, count, conf);
    if (result == 0 && device->hardware)
        result = rte_eth_dev_adjust_nb_rx_tx_desc(device->id, &rings.rx_descriptors,
                                                  &rings.tx_descriptors);
    if (result < 0)
        return bora_eal_fail(error, result, "cannot configure the device");
    device->alters_frames = device->tagged || device->offloads.tx_checksum;
    for (uint16_t i = 0; i < count && result == 0; i++)
        result = set_up_queue(device, i, rings, error);
    return result;
}

int bora_device_configure(struct bora_device *device, const struct bora_spec *spec,
                          struct bora_error *error)
{
    struct rte_eth_dev_info info;
    int result = bora_device_describe(device, spec, &info, error);
    if (result < 0)
        return result;
    /* No MTU is asked for: virtual devices go by their buffers, and memif understates its own. */
    struct bora_device_rings rings = {BORA_VDEV_DESCRIPTORS, BORA_VDEV_DESCRIPTORS,
                                      BORA_ETH_SIZE + BORA_VLAN_SIZE + device->mtu};
    result = bora_device_set_up(device, &(struct rte_eth_conf){0}, rings, error);
    return result < 0 ? result : open_multicast_filter(device, error);
}

int bora_device_start(struct bora_device *device, struct bora_error *error)
{
    /* Starting imposes DPDK's idea of these modes on a kernel interface. */
    unsigned flags = device->interface ? bora_interface_flags(device->interface) : 0;
    if (flags & IFF_PROMISC)
        rte_eth_promiscuous_enable(device->id);
    if (flags & IFF_ALLMULTI)
        rte_eth_allmulticast_enable(device->id);
    int result = rte_eth_dev_start(device->id);
    return result < 0 ? bora_eal_fail(error, result, "cannot start the device") : 0;
}

void bora_device_release(struct bora_device *device)
{
    if (device->id != RTE_MAX_ETHPORTS) {
        rte_eth_dev_stop(device->id);
        rte_eth_dev_close(device->id);
    }
    if (*device->name)
        rte_eal_hotplug_remove(device->hardware ? "pci" : "vdev", device->name);
    device->id = RTE_MAX_ETHPORTS;
    device->name[0] = '\0';
}

void bora_device_remove(struct bora_device *device)
{
    bora_device_release(device);
    for (unsigned i = 0; i < device->queue_count; i++) {
        rte_mempool_free(device->queues[i].pool);
        device->queues[i].pool = NULL;
    }
    bora_fd_close(device->packet_fd);
    device->packet_fd = -1;
}

static void wait_for_bursts(const struct bora_device *device)
{
    for (unsigned i = 0; i < device->queue_count; i++)
        bora_read_section_wait(&device->queues[i].section);
}

void bora_device_set_running(struct bora_device *device, bool running)
{
    device->starts += running;
    /* Pairs with bora_device_is_running(). */
    atomic_store_explicit(&device->running, running, memory_order_release);
    if (running)
        return;
    bora_device_set_link(device, false);
    wait_for_bursts(device);
}

void bora_device_set_link(struct bora_device *device, bool up)
{
    if (up == bora_device_link_up(device))
        return;
    /* Pairs with bora_device_link_up(). */
    atomic_store_explicit(&device->link_up, up, memory_order_release);
    device->status.link_up = up;
    device->status.link_ups += up;
    if (!up)
        wait_for_bursts(device);
}

static bool ask_for_link(struct bora_device *device)
{
    struct rte_eth_link link;
    if (rte_eth_link_get_nowait(device->id, &link) < 0 || link.link_status != RTE_ETH_LINK_UP)
        return false;
    /* Virtual drivers all claim 10 Gb/s. */
    bool known = device->hardware && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN;
    device->status.bits_per_second = known ? link.link_speed * UINT64_C(1000000) : 0;
    return true;
}

bora_time bora_device_watch_link(struct bora_device *device, bora_time now)
{
    bora_device_set_link(device, device->interface && !device->hardware
                                     ? bora_interface_is_running(device->interface)
                                     : ask_for_link(device));
    return bora_after(now, LINK_CHECK_NS);
}

static bora_time maintain_vdev(struct bora_device *device, bora_time now)
{
    struct rte_eth_stats stats;
    if (rte_eth_stats_get(device->id, &stats) == 0)
        device->status.missed = stats.imissed + stats.ierrors;
    return bora_device_watch_link(device, now);
}

static bool is_driver(const struct bora_spec *spec, const char *driver)
{
    return !strncmp(spec->target, driver, strlen(driver));
}

static int open_vdev(struct bora_device *device, const struct bora_spec *spec,
                     struct bora_error *error)
{
    if (is_driver(spec, "net_memif"))
        return bora_fail(error, -EINVAL, "use memif:PATH, which survives its peer's exit");
    /* Such rings would carry another thread's mbufs, and pools here are single-threaded. */
    if (is_driver(spec, "net_ring") && *spec->driver_args)
        return bora_fail(error, -EINVAL, "net_ring is a loopback here, and takes no keys");
    int result = bora_device_probe(device, spec->target,
                                   spec->driver_args + (*spec->driver_args == ','), error);
    if (result == 0)
        result = bora_device_configure(device, spec, error);
    return result < 0 ? result : bora_device_start(device, error);
}

static const struct bora_driver *driver_for(const struct bora_spec *spec)
{
    static const struct bora_driver any_vdev = {.held_mbufs = 2 * BORA_VDEV_DESCRIPTORS,
                                                .open = open_vdev,
                                                .maintain = maintain_vdev,
                                                .close = bora_device_remove};
    if (spec->kind == BORA_SPEC_PCI)
        return &bora_driver_pci;
    if (spec->kind == BORA_SPEC_MEMIF)
        return &bora_driver_memif;
    return is_driver(spec, "net_af_xdp") ? &bora_driver_af_xdp : &any_vdev;
}

int bora_device_open(struct bora_device *device, const struct bora_spec *spec,
                     const struct bora_port_config *config, struct bora_error *error)
{
    *device = (struct bora_device){.id = RTE_MAX_ETHPORTS,
                                   .tagged = spec->tagged,
                                   .vlan = spec->vlan,
                                   .queue_count = config->queue_count,
                                   .hardware = spec->kind == BORA_SPEC_PCI,
                                   .may_sleep = !config->nobody_sleeps,
                                   .node = BORA_NO_NODE,
                                   .event_fd = -1,
                                   .driver = driver_for(spec),
                                   .quirks = bora_quirks_of(""),
                                   .packet_fd = -1};
    for (unsigned i = 0; i < device->queue_count; i++)
        device->queues[i].fd = device->queues[i].interrupt_fd = -1;
    int result = bora_read_section_prepare(error);
    if (result < 0)
        return result;
    enum bora_eal_memory memory = BORA_EAL_PLAIN;
    bool had_no_policy = bora_numa_is_unset();
    bora_eal_lock();
    if (device->driver->prepare)
        result = device->driver->prepare(device, spec, &memory, error);
    if (result == 0)
        result = bora_eal_start(config->attach_eal, memory, error);
    if (result == 0)
        result = device->driver->open(device, spec, error);
    if (result < 0)
        device->driver->close(device);
    else if (!device->driver->rings_need_link)
        bora_device_set_running(device, true);
    bora_eal_unlock();
    bora_numa_leave(had_no_policy);
    return result;
}

bora_time bora_device_maintain(struct bora_device *device, bora_time now)
{
    return device->driver->maintain(device, now);
}

void bora_device_close(struct bora_device *device)
{
    bora_eal_lock();
    device->driver->close(device);
    bora_eal_unlock();
}
