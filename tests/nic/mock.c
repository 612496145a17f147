#include "tests/nic/mock.h"

#include "pmd/dpdk/eal.h"
#include "pmd/dpdk/pci_check.h"
#include "tests/unit/pmd/sandbox.h"

#include <pthread.h>
#include <rte_flow.h>
#include <sys/eventfd.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

struct nic nic;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    rte_eth_dev_cb_fn call;
    void *argument;
} callbacks[RTE_ETH_EVENT_MAX];

void nic_lock(void)
{
    pthread_mutex_lock(&lock);
}

void nic_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void unlock_at_exit(const int *unused)
{
    nic_unlock();
}

#define LOCKED __attribute__((cleanup(unlock_at_exit), unused)) int locked = (nic_lock(), 0)

static bool is(const char *driver)
{
    return !strcmp(nic.driver, driver);
}

static bool is_vf(void)
{
    return is("net_iavf") || is("net_ixgbe_vf");
}

static void ask_host(void)
{
    for (nic.calls_waiting++; nic.host_silent; nic_lock()) {
        nic_unlock();
        usleep(1000);
    }
    nic.calls_waiting--;
}

/* The machine: the linker puts these in place of Bora's own. */

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
__typeof__(bora_pci_check) __wrap_bora_pci_check;
__typeof__(bora_eal_start) __wrap_bora_eal_start, __real_bora_eal_start;

int __wrap_bora_pci_check(const char *root, const char *address, const struct bora_pci_needs *needs,
                          struct bora_pci_device *device, struct bora_error *error)
{
    *device = (struct bora_pci_device){.node = BORA_NO_NODE};
    if (is("mlx5_pci"))
        *device = (struct bora_pci_device){
            .node = BORA_NO_NODE, .driver = "mlx5_core", .interface = "near"};
    return 0;
}

int __wrap_bora_eal_start(bool attach, enum bora_eal_memory memory, struct bora_error *error)
{
    return __real_bora_eal_start(attach, BORA_EAL_PLAIN, error);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* The wire. */

void nic_install(const char *driver)
{
    nic = (struct nic){.driver = driver, .mac = OWN_MAC, .cable = true};
}

void nic_raise(enum rte_eth_event_type event)
{
    LOCKED;
    if (callbacks[event].call)
        callbacks[event].call(0, event, callbacks[event].argument, NULL);
}

void nic_plug(bool cable)
{
    nic_lock();
    nic.cable = cable;
    bool event = nic.conf.intr_conf.lsc && !nic.link_masked;
    nic.reported_link = event ? cable : nic.reported_link;
    nic.link_masked = is("net_ixgbe");
    nic_unlock();
    if (event)
        nic_raise(RTE_ETH_EVENT_INTR_LSC);
}

static void free_held(void)
{
    while (nic.held_count)
        rte_pktmbuf_free(nic.held[--nic.held_count]);
}

/* On the queue's own thread, as a driver frees what has been sent. */
static void drain_transmit_ring(void)
{
    if (!nic.cable || nic.dead || nic.hung)
        return;
    for (unsigned i = 0; i < nic.held_count; i++, nic.sent++) {
        const uint8_t *bytes = rte_pktmbuf_mtod(nic.held[i], const uint8_t *);
        if (bora_net_get16(bytes + BORA_ETH_TYPE) == BORA_ETHERTYPE_IP &&
            bytes[IP_AT + BORA_IP_PROTOCOL] == BORA_PROTOCOL_UDP) {
            memcpy(nic.last_datagram.bytes, bytes, nic.held[i]->data_len);
            nic.datagrams++;
        }
    }
    free_held();
}

static uint16_t transmit(void *queue, struct rte_mbuf **mbufs, uint16_t count)
{
    LOCKED;
    REQUIRE(nic.started);
    uint16_t taken = 0;
    for (; taken < count && nic.held_count < 512; taken++)
        nic.held[nic.held_count++] = mbufs[taken];
    drain_transmit_ring();
    return taken;
}

static uint16_t receive(void *argument, struct rte_mbuf **mbufs, uint16_t room)
{
    LOCKED;
    struct nic_queue *queue = argument;
    REQUIRE(nic.started && room % 8 == 0);
    drain_transmit_ring();
    uint16_t count = (uint16_t)queue->shown;
    for (unsigned i = 0; i < count; i++) {
        mbufs[i] = queue->empty[i];
        REQUIRE((queue->empty[i] = rte_pktmbuf_alloc(queue->pool)));
        memcpy(rte_pktmbuf_append(mbufs[i], (uint16_t)queue->frames[i].size),
               queue->frames[i].bytes, queue->frames[i].size);
    }
    queue->arrived -= count;
    queue->shown = 0;
    memmove(queue->frames, queue->frames + count, queue->arrived * sizeof *queue->frames);
    return count;
}

static void show_frames(struct nic_queue *queue)
{
    if (queue->shown == queue->arrived)
        return;
    if (queue->enabled || !is("net_i40e") || !nic.conf.intr_conf.rxq)
        queue->shown = queue->arrived;
    if (queue->enabled) {
        queue->enabled = false;
        queue->events++;
        eventfd_write(queue->fd, 1);
    }
}

static uint64_t *find_in_table(uint64_t mac)
{
    for (unsigned i = 0; i < NIC_TABLE; i++)
        if (nic.table[i] == mac)
            return &nic.table[i];
    return NULL;
}

static const struct rte_flow *find_flow(const uint8_t *frame)
{
    const struct rte_flow *best = NULL;
    for (const struct rte_flow *flow = nic.flows; flow < nic.flows + RTE_DIM(nic.flows); flow++)
        if (flow->used && flow->ethertype == bora_net_get16(frame + BORA_ETH_TYPE) &&
            (bora_net_get32(frame + IP_AT + BORA_IP_TO) & flow->mask) == flow->ip &&
            (flow->udp_port ? flow->udp_port == bora_net_get16(frame + PAYLOAD_AT + BORA_UDP_TO)
                            : !best))
            best = flow;
    return best;
}

bool nic_receive(struct frame frame)
{
    LOCKED;
    const struct rte_flow *flow = find_flow(frame.bytes);
    uint64_t to = bora_net_get_mac(frame.bytes);
    if (nic.isolated && !flow)
        return write(nic.kernel_fd, frame.bytes, frame.size) < 0;
    bool wanted = flow || to == nic.mac || *frame.bytes == 0xff || find_in_table(to) ||
                  (nic.all_multicast && (nic.trusted || !is_vf()));
    if (!wanted || !nic.started || nic.dead)
        return false;
    struct nic_queue *queue = &nic.queues[flow ? flow->queue : 0];
    REQUIRE(queue->arrived < RTE_DIM(queue->frames));
    queue->frames[queue->arrived++] = frame;
    show_frames(queue);
    return true;
}

/* Probing, starting and resetting. */

int rte_eal_hotplug_add(const char *bus, const char *name, const char *arguments)
{
    LOCKED;
    snprintf(nic.arguments, sizeof nic.arguments, "%s", arguments);
    nic.probed = true;
    nic.dead = nic.hung = nic.isolated = false;
    nic.probes++;
    return 0;
}

int rte_eal_hotplug_remove(const char *bus, const char *name)
{
    return NIC(nic.probed = false);
}

int rte_eth_dev_get_port_by_name(const char *name, uint16_t *id)
{
    *id = 0;
    return NIC(nic.probed) ? 0 : -ENODEV;
}

int rte_eth_dev_info_get(uint16_t id, struct rte_eth_dev_info *info)
{
    static const uint32_t flags = RTE_ETH_DEV_INTR_LSC;
    *info = (struct rte_eth_dev_info){.driver_name = nic.driver,
                                      .if_index = if_nametoindex("near"),
                                      .max_mtu = 9978,
                                      .max_rx_queues = NIC_QUEUES,
                                      .max_tx_queues = NIC_QUEUES,
                                      .dev_flags = &flags,
                                      .default_rxconf.rx_thresh.wthresh = 4};
    return 0;
}

int rte_eth_macaddr_get(uint16_t id, struct rte_ether_addr *mac)
{
    bora_net_put_mac(mac->addr_bytes, NIC(nic.mac));
    return 0;
}

int rte_eth_dev_configure(uint16_t id, uint16_t receive_queues, uint16_t transmit_queues,
                          const struct rte_eth_conf *conf)
{
    LOCKED;
    nic.conf = *conf;
    if (is("mlx5_pci"))
        sandbox_run("ip link set near mtu %u", conf->rxmode.mtu);
    return 0;
}

int rte_eth_rx_queue_setup(uint16_t id, uint16_t queue, uint16_t size, unsigned node,
                           const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
    LOCKED;
    nic.queues[queue].pool = pool;
    nic.queues[queue].conf = conf ? *conf : (struct rte_eth_rxconf){.rx_thresh.wthresh = 4};
    return rte_pktmbuf_data_room_size(pool) > nic.conf.rxmode.mtu ? 0 : -EINVAL;
}

int rte_eth_dev_start(uint16_t id)
{
    LOCKED;
    static void *queues[NIC_QUEUES], *no_callbacks[NIC_QUEUES];
    if (nic.dead)
        return -EIO;
    for (unsigned i = 0; i < NIC_QUEUES && nic.queues[i].pool; i++) {
        struct nic_queue *queue = queues[i] = &nic.queues[i];
        REQUIRE(rte_pktmbuf_alloc_bulk(queue->pool, queue->empty, NIC_RING) == 0);
        queue->fd = eventfd(0, EFD_NONBLOCK);
    }
    rte_eth_fp_ops[id].rx_pkt_burst = receive;
    rte_eth_fp_ops[id].tx_pkt_burst = transmit;
    rte_eth_fp_ops[id].rxq = rte_eth_fp_ops[id].txq =
        (struct rte_ethdev_qdata){queues, (void *)no_callbacks};
    nic.pause =
        is("net_e1000_igb") || is("net_igc") || is("mlx5_pci") ? RTE_ETH_FC_FULL : RTE_ETH_FC_NONE;
    nic.reported_link = nic.cable;
    nic.started = true;
    nic.starts++;
    return 0;
}

int rte_eth_dev_stop(uint16_t id)
{
    LOCKED;
    for (unsigned i = 0; nic.started && i < NIC_QUEUES && nic.queues[i].pool; i++) {
        struct nic_queue *queue = &nic.queues[i];
        rte_pktmbuf_free_bulk(queue->empty, NIC_RING);
        close(queue->fd);
        *queue = (struct nic_queue){.pool = queue->pool, .conf = queue->conf};
    }
    free_held();
    memset(nic.table, 0, sizeof nic.table);
    memset(nic.flows, 0, sizeof nic.flows);
    nic.started = false;
    return 0;
}

int rte_eth_dev_reset(uint16_t id)
{
    LOCKED;
    if (is("net_virtio") || is("mlx5_pci"))
        return -ENOTSUP;
    if (nic.host_down)
        return -EAGAIN;
    nic.dead = nic.hung = false;
    nic.resets++;
    return 0;
}

int rte_eth_dev_callback_register(uint16_t id, enum rte_eth_event_type event,
                                  rte_eth_dev_cb_fn call, void *argument)
{
    LOCKED;
    callbacks[event].call = call;
    callbacks[event].argument = argument;
    return 0;
}

int rte_eth_dev_callback_unregister(uint16_t id, enum rte_eth_event_type event,
                                    rte_eth_dev_cb_fn call, void *argument)
{
    return rte_eth_dev_callback_register(id, event, NULL, NULL);
}

int rte_eth_dev_close(uint16_t id)
{
    return 0;
}

int rte_eth_dev_adjust_nb_rx_tx_desc(uint16_t id, uint16_t *receive_size, uint16_t *transmit_size)
{
    return 0;
}

int rte_eth_tx_queue_setup(uint16_t id, uint16_t queue, uint16_t size, unsigned node,
                           const struct rte_eth_txconf *conf)
{
    return 0;
}

/* The link. */

int rte_eth_link_get_nowait(uint16_t id, struct rte_eth_link *link)
{
    LOCKED;
    *link = (struct rte_eth_link){.link_speed = 1000};
    link->link_status = nic.conf.intr_conf.lsc ? nic.reported_link : nic.cable;
    return 0;
}

int rte_eth_stats_get(uint16_t id, struct rte_eth_stats *statistics)
{
    LOCKED;
    ask_host();
    *statistics = (struct rte_eth_stats){.opackets = nic.sent};
    return 0;
}

/* It tells what was negotiated, which is nothing until the link is up. */
int rte_eth_dev_flow_ctrl_get(uint16_t id, struct rte_eth_fc_conf *control)
{
    *control = (struct rte_eth_fc_conf){.mode = is("mlx5_pci") ? NIC(nic.pause) : RTE_ETH_FC_NONE};
    return 0;
}

int rte_eth_dev_flow_ctrl_set(uint16_t id, struct rte_eth_fc_conf *control)
{
    LOCKED;
    nic.pause = control->mode;
    return 0;
}

/* Interrupts. */

int rte_eth_dev_rx_intr_ctl_q_get_fd(uint16_t id, uint16_t queue)
{
    return NIC(nic.queues[queue].fd);
}

int rte_eth_dev_rx_intr_enable(uint16_t id, uint16_t index)
{
    LOCKED;
    struct nic_queue *queue = &nic.queues[index];
    REQUIRE(nic.started);
    /* mlx5 arms with a count of the events that it has read, and the NIC ignores an old one. */
    queue->enabled = !is("mlx5_pci") || queue->events_read == queue->events;
    show_frames(queue);
    return 0;
}

int rte_eth_dev_rx_intr_disable(uint16_t id, uint16_t index)
{
    LOCKED;
    struct nic_queue *queue = &nic.queues[index];
    if (is("mlx5_pci")) {
        if (eventfd_read(queue->fd, &(eventfd_t){0}) < 0)
            return -EAGAIN;
        queue->events_read++;
    } else if (!is("net_ixgbe")) {
        queue->enabled = false;
    } else if (index) {
        queue[-1].enabled = false;
    }
    return 0;
}

/* Filters. */

int rte_eth_dev_set_mc_addr_list(uint16_t id, struct rte_ether_addr *macs, uint32_t count)
{
    LOCKED;
    if (is("net_virtio") || is("net_i40e") || is("net_ice"))
        return -ENOTSUP;
    ask_host();
    nic.gaps += is("net_iavf") || is("mlx5_pci");
    memset(nic.table, 0, sizeof nic.table);
    for (unsigned i = 0; i < count && i < (is("net_ixgbe_vf") ? 30 : NIC_TABLE); i++)
        nic.table[i] = bora_net_get_mac(macs[i].addr_bytes);
    return 0;
}

int rte_eth_dev_mac_addr_add(uint16_t id, struct rte_ether_addr *mac, uint32_t pool)
{
    LOCKED;
    ask_host();
    nic.gaps += is("mlx5_pci");
    uint64_t *entry = find_in_table(0);
    if (!entry || (is("net_iavf") && !nic.trusted && entry - nic.table >= 16))
        return -EIO;
    *entry = bora_net_get_mac(mac->addr_bytes);
    for (entry = find_in_table(0); is("net_virtio") && entry && entry < nic.table + NIC_TABLE;)
        *entry++ = 0;
    return 0;
}

int rte_eth_dev_mac_addr_remove(uint16_t id, struct rte_ether_addr *mac)
{
    LOCKED;
    *find_in_table(bora_net_get_mac(mac->addr_bytes)) = 0;
    return 0;
}

int rte_eth_allmulticast_enable(uint16_t id)
{
    NIC(nic.all_multicast = true);
    return 0;
}

int rte_flow_isolate(uint16_t id, int isolated, struct rte_flow_error *error)
{
    LOCKED;
    nic.isolated = isolated;
    return nic.started ? -EBUSY : 0;
}

int rte_flow_validate(uint16_t id, const struct rte_flow_attr *attributes,
                      const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
                      struct rte_flow_error *error)
{
    return 0;
}

struct rte_flow *rte_flow_create(uint16_t id, const struct rte_flow_attr *attributes,
                                 const struct rte_flow_item *pattern,
                                 const struct rte_flow_action *actions,
                                 struct rte_flow_error *error)
{
    LOCKED;
    struct rte_flow *flow = nic.flows;
    while (flow->used)
        flow++;
    *flow = (struct rte_flow){
        .used = true, .queue = ((const struct rte_flow_action_queue *)actions->conf)->index};
    for (; pattern->type != RTE_FLOW_ITEM_TYPE_END; pattern++) {
        if (pattern->type == RTE_FLOW_ITEM_TYPE_ETH && pattern->spec) {
            flow->ethertype =
                be16toh(((const struct rte_flow_item_eth *)pattern->spec)->hdr.ether_type);
        } else if (pattern->type == RTE_FLOW_ITEM_TYPE_IPV4) {
            flow->ethertype = RTE_ETHER_TYPE_IPV4;
            flow->ip = be32toh(((const struct rte_flow_item_ipv4 *)pattern->spec)->hdr.dst_addr);
            flow->mask = be32toh(((const struct rte_flow_item_ipv4 *)pattern->mask)->hdr.dst_addr);
        } else if (pattern->type == RTE_FLOW_ITEM_TYPE_UDP) {
            flow->udp_port =
                be16toh(((const struct rte_flow_item_udp *)pattern->spec)->hdr.dst_port);
        }
    }
    return flow;
}

int rte_flow_destroy(uint16_t id, struct rte_flow *flow, struct rte_flow_error *error)
{
    LOCKED;
    REQUIRE(flow->used);
    flow->used = false;
    return 0;
}

int rte_flow_flush(uint16_t id, struct rte_flow_error *error)
{
    LOCKED;
    memset(nic.flows, 0, sizeof nic.flows);
    return 0;
}
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
