/* A pci: port on mock.c's NICs. Waiting is bounded by the sandbox's alarm. */
#include "bench/floor/wire.h"
#include "pmd/open.h"
#include "tests/nic/mock.h"
#include "tests/unit/pmd/ports.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

static const struct bora_address own = {OWN_IP, OWN_PORT}, group = {GROUP_IP, GROUP_PORT};
static struct bora_port *port;
static struct bora_error warning;

static void note_warning(struct bora_port_watcher *watcher, const struct bora_port *from,
                         const char *text)
{
    (void)watcher, (void)from;
    bora_fail(&warning, 0, "%s", text);
}

static void open_spec(const char *spec, unsigned workers)
{
    static struct bora_port_watcher watcher = {.warn = note_warning};
    port = port_open(spec, workers, OWN_PORT);
    port->watcher = &watcher;
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    STEP_UNTIL(port->link_up);
}

static void open_nic(const char *driver, unsigned workers)
{
    nic_install(driver);
    open_spec(NIC_SPEC, workers);
}

static void expect_heard(struct bora_address to)
{
    STEP_UNTIL(nic_receive(udp_frame(to.ip, to.port, "heard")));
    port_expect(port, to, "heard", 5);
}

static struct bora_address nth_group(unsigned n)
{
    return (struct bora_address){GROUP_IP + n, GROUP_PORT};
}

static void join_groups(unsigned first, unsigned last)
{
    for (unsigned n = first; n <= last; n++)
        cr_assert_eq(port->ops->join(port, nth_group(n), &port_error), 0);
}

static unsigned poll_queue(struct bora_queue *queue)
{
    struct bora_datagram burst[BORA_BURST];
    unsigned count = queue->ops->receive(queue, burst, bora_now());
    bora_datagrams_release(burst, count);
    return count;
}

static void fall_asleep(struct bora_queue *queue)
{
    do
        poll_queue(queue);
    while (!queue->ops->prepare_sleep(queue));
}

static bool is_woken(const struct bora_queue *queue)
{
    return poll(&(struct pollfd){queue->fd, POLLIN, 0}, 1, 0) == 1;
}

static void expect_wake_ups(struct bora_queue *queue)
{
    for (unsigned i = 0; i < 3; i++) {
        fall_asleep(queue);
        cr_assert(!is_woken(queue) && nic_receive(udp_frame(OWN_IP, OWN_PORT, "wake")));
        cr_assert(is_woken(queue), "wake-up %u is lost", i);
        cr_assert_eq(poll_queue(queue), 1);
        /* The next frame comes between two tries to sleep. */
        poll_queue(queue);
        queue->ops->prepare_sleep(queue);
        nic_receive(udp_frame(OWN_IP, OWN_PORT, "race"));
        queue->ops->prepare_sleep(queue);
    }
    fall_asleep(queue);
    cr_assert_not(queue->partly_polled);
}

static void expect_recovery(uint32_t link_ups)
{
    STEP_UNTIL(port->link_up && port->link_ups > link_ups);
    expect_heard(group);
    unsigned before = NIC(nic.datagrams);
    port_send(port, 0, group, "new", 3);
    cr_assert_eq(NIC(nic.datagrams), before + 1);
}

/* The kernel's interface on an mlx5, which gets what no flow rule takes. */
static void install_mlx5(void)
{
    nic_install("mlx5_pci");
    sandbox_run("ip link add near address 02:00:c0:00:02:01 mtu 4000 type veth peer name far;"
                "ip link set far up; ip link set near up");
    struct sockaddr_ll far = {.sll_family = AF_PACKET, .sll_ifindex = (int)if_nametoindex("far")};
    nic.kernel_fd = socket(AF_PACKET, SOCK_RAW, 0);
    cr_assert_eq(bind(nic.kernel_fd, (struct sockaddr *)&far, sizeof far), 0);
}

TestSuite(drivers, .init = sandbox_enter, .fini = ports_finish);

Test(drivers, mlx5_wakes_a_sleeper_every_time)
{
    install_mlx5();
    open_spec(NIC_SPEC, 1);
    expect_wake_ups(port->queues[0]);
}

Test(drivers, mlx5_leaves_the_kernel_its_traffic_and_settings)
{
    install_mlx5();
    sandbox_run("ip address add 192.0.2.9/24 dev near");
    port_expect_refusal("pci:0000:03:00.0,ip=192.0.2.9/24", 1, -EADDRINUSE, "xdp:near");
    open_spec(NIC_SPEC ",mtu=1500", 2);
    bora_port_steer(port, group, 1);
    bora_port_steer(port, (struct bora_address){.port = OWN_PORT}, 1);
    sandbox_run("ip link show near | grep -q 'mtu 4000'; ip maddress | grep -q 01:00:5e:7f:00:01");
    cr_assert_eq(NIC(nic.pause), RTE_ETH_FC_FULL);

    struct bora_address kernels = {OWN_IP + 8, OWN_PORT};
    int unicast = socket_open(kernels), multicast = socket_open(group);
    struct ip_mreq request = {{htonl(GROUP_IP)}, {htonl(kernels.ip)}};
    cr_assert_eq(setsockopt(multicast, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof request), 0);
    struct frame frame = udp_frame(kernels.ip, kernels.port, "ssh");
    bora_net_put_mac(frame.bytes, OWN_MAC);
    cr_assert_not(nic_receive(frame));
    cr_assert_eq(socket_receive(unicast, (char[8]){0}, 8), 3);
    cr_assert_not(nic_receive(udp_frame(GROUP_IP, GROUP_PORT, "both")));
    cr_assert_eq(socket_receive(multicast, (char[8]){0}, 8), 4);
    port_expect(port, group, "both", 4);
    cr_assert_not(nic_receive(arp_frame(1, PEER_MAC, PEER_IP, OWN_IP)));
    STEP_UNTIL(port_count(port, BORA_PORT_RX_ARP));
    expect_heard(own);

    /* Multicast takes the short way only while the kernel has no use for the interface. */
    sandbox_run("ip address flush dev near");
    STEP_UNTIL(nic_receive(udp_frame(GROUP_IP + 1, GROUP_PORT, "probe")));
    join_groups(1, 3);
    cr_assert_eq(NIC(nic.gaps), 0);
    sandbox_run("ip address add 192.0.2.9/24 dev near");
    STEP_UNTIL(!nic_receive(udp_frame(GROUP_IP + 9, GROUP_PORT, "probe")));
    port_close(port);
    sandbox_run("ip link set near down");
    port_expect_refusal(NIC_SPEC, 1, -ENETDOWN, "ip link set near up");
}

Test(drivers, mlx5_is_taken_anew_after_its_removal)
{
    install_mlx5();
    open_spec(NIC_SPEC, 1);
    NIC(nic.dead = true);
    nic_raise(RTE_ETH_EVENT_INTR_RMV);
    expect_recovery(1);
    cr_assert(NIC(nic.isolated && nic.probes == 2));
}

Test(drivers, mlx5_counts_the_copies_that_found_no_room)
{
    install_mlx5();
    sandbox_run("ip address add 192.0.2.9/24 dev near");
    open_spec(NIC_SPEC, 1);
    /* Each takes over 512 bytes of the socket's 16 MB. */
    for (unsigned i = 0; i < 40000; i++)
        nic_receive(udp_frame(GROUP_IP, GROUP_PORT, "flood"));
    while (!port_count(port, BORA_PORT_RX_DEVICE_DROPS) && usleep(1000) == 0)
        port->ops->maintain(port, bora_now());
    cr_assert_gt(port_count(port, BORA_PORT_RX_DEVICE_DROPS), 0);
}

Test(drivers, mlx5_gives_the_floor_its_frames_and_again_after_a_restart)
{
    install_mlx5();
    struct bora_floor_config config = {.size = 64};
    cr_assert_eq(bora_spec_parse(NIC_SPEC, &config.spec, &port_error), 0);
    struct bora_floor_wire *wire = bora_floor_open_dpdk(&config, &port_error);
    cr_assert_not_null(wire, "%s", port_error.text);
    struct frame frame = udp_frame(OWN_IP, OWN_PORT, "raw");
    bora_net_put16(frame.bytes + BORA_ETH_TYPE, 0x88b5);
    for (unsigned starts = 1; starts <= 2; starts++) {
        while (NIC(nic.starts) < starts || !wire->send(0, 1))
            wire->maintain(bora_now());
        cr_assert(nic_receive(frame));
        cr_assert_eq(wire->receive(false).count, 1);
        cr_assert_not(nic_receive(udp_frame(OWN_IP + 8, OWN_PORT, "ssh")));
        nic_raise(RTE_ETH_EVENT_INTR_RMV);
    }
    wire->close();
}

Test(drivers, iavf_hears_its_groups_while_others_come_and_go)
{
    open_nic("net_iavf", 1);
    join_groups(1, 3);
    port->ops->leave(port, nth_group(1));
    expect_heard(nth_group(3));
    STEP_UNTIL(!nic_receive(udp_frame(nth_group(1).ip, GROUP_PORT, "left")));
    cr_assert_eq(NIC(nic.gaps), 0);
}

Test(drivers, virtio_loses_no_group_when_others_are_left)
{
    open_nic("net_virtio", 1);
    join_groups(1, 3);
    expect_heard(nth_group(3));
    port->ops->leave(port, nth_group(1));
    port->ops->leave(port, nth_group(2));
    join_groups(4, 4);
    expect_heard(nth_group(4));
    cr_assert(nic_receive(udp_frame(nth_group(3).ip, GROUP_PORT, "kept")));
}

Test(drivers, a_full_virtual_function_keeps_its_first_groups_and_names_the_remedy)
{
    static const char *const drivers[] = {"net_ixgbe_vf", "net_iavf"};
    for (unsigned i = 0; i < 2; i++) {
        *warning.text = '\0';
        open_nic(drivers[i], 1);
        expect_heard(group);
        join_groups(1, 40);
        STEP_UNTIL(strstr(warning.text, "trust on"));
        cr_assert(nic_receive(udp_frame(GROUP_IP, GROUP_PORT, "first")));
        port_expect(port, group, "first", 5);
        NIC(nic.trusted = true);
        expect_heard(nth_group(40));
        NIC(nic.trusted = false);
        for (unsigned n = 1; n < 30; n++)
            port->ops->leave(port, nth_group(n));
        expect_heard(nth_group(40));
        port_close(port);
    }
}

Test(drivers, a_silent_host_holds_up_neither_control_nor_data)
{
    open_nic("net_iavf", 1);
    NIC(nic.host_silent = true);
    STEP_UNTIL(NIC(nic.calls_waiting));
    join_groups(1, 3);
    expect_heard(own);
    NIC(nic.host_silent = false);
    expect_heard(nth_group(3));
}

Test(drivers, a_reset_virtual_function_comes_back_with_all_that_it_had)
{
    open_nic("net_iavf", 2);
    bora_port_steer(port, group, 1);
    expect_heard(own);
    nic_receive(udp_frame(OWN_IP, OWN_PORT, "kept"));
    struct bora_datagram kept = port_receive(port);
    NIC(nic.dead = nic.host_down = true);
    nic_raise(RTE_ETH_EVENT_INTR_RESET);
    STEP_UNTIL(strstr(warning.text, "physical function") && !port->link_up);
    cr_assert_str_eq(port->trouble.text, warning.text);
    port_send(port, 0, group, "lost", 4);
    NIC((nic.mac = OWN_MAC + 7, nic.host_down = false));
    expect_recovery(1);
    cr_assert_str_empty(port->trouble.text);
    cr_assert_eq(NIC(bora_net_get_mac(nic.last_datagram.bytes + BORA_ETH_FROM)), OWN_MAC + 7);
    cr_assert(nic_receive(udp_frame(GROUP_IP, GROUP_PORT, "rule")));
    cr_assert_eq(poll_queue(port->queues[1]), 1);
    cr_assert_arr_eq(kept.data, "kept", 4);
}

Test(drivers, a_nic_that_stops_sending_without_a_word_is_reset)
{
    open_nic("net_virtio", 1);
    NIC(nic.hung = true);
    for (; !*warning.text; ports_step())
        port_send(port, 0, group, "stuck", 5);
    cr_assert(strstr(warning.text, "stopped sending"), "%s", warning.text);
    expect_recovery(1);
}

Test(drivers, nothing_old_crosses_a_link_that_returns)
{
    static const char *const drivers[] = {"net_ixgbe", "net_e1000_igb"};
    for (unsigned i = 0; i < 2; i++) {
        open_nic(drivers[i], 1);
        /* Enough for a pool to run dry, if a restart lost what the transmit ring held. */
        for (uint32_t flaps = 1; flaps <= (i ? 7 : 2); flaps++) {
            unsigned before = NIC(nic.datagrams);
            NIC(nic.cable = false);
            for (unsigned n = 0; n < 500; n++)
                port_send(port, 0, group, "old", 3);
            nic_plug(false);
            STEP_UNTIL(!port->link_up && NIC(nic.starts) > flaps);
            nic_plug(true);
            expect_recovery(flaps);
            cr_assert_eq(NIC(nic.datagrams), before + 1);
        }
        expect_wake_ups(port->queues[0]);
        cr_assert_eq(NIC(nic.pause), RTE_ETH_FC_NONE);
        cr_assert_str_empty(warning.text);
        port_close(port);
    }
}

Test(drivers, a_ring_is_emptied_while_its_link_is_down)
{
    open_nic("net_ice", 1);
    nic_plug(false);
    STEP_UNTIL(!port->link_up);
    cr_assert(nic_receive(udp_frame(OWN_IP, OWN_PORT, "last")));
    cr_assert_eq(poll_queue(port->queues[0]), 1);
}

Test(drivers, a_full_queue_stalls_neither_the_port_nor_the_switch)
{
    static const char *const drivers[] = {"net_e1000_igb", "net_igc", "net_ixgbe"};
    for (unsigned i = 0; i < 3; i++) {
        open_nic(drivers[i], 2);
        cr_assert_eq(NIC(nic.pause), RTE_ETH_FC_NONE);
        for (unsigned queue = 0; queue < 2; queue++)
            cr_assert(nic.queues[queue].conf.rx_drop_en &&
                      nic.queues[queue].conf.rx_thresh.wthresh <= 1);
        port_close(port);
    }
}

Test(drivers, ixgbe_wakes_one_worker_while_another_is_busy)
{
    open_nic("net_ixgbe", 2);
    bora_port_steer(port, group, 1);
    STEP_UNTIL(NIC(nic.flows->used));
    fall_asleep(port->queues[0]);
    fall_asleep(port->queues[1]);
    nic_receive(udp_frame(GROUP_IP, GROUP_PORT, "busy"));
    cr_assert_eq(poll_queue(port->queues[1]), 1);
    nic_receive(udp_frame(OWN_IP, OWN_PORT, "wake"));
    cr_assert(is_woken(port->queues[0]));
}

Test(drivers, i40e_shows_a_lone_frame_to_a_worker_that_is_awake)
{
    open_nic("net_i40e", 1);
    for (unsigned i = 0; i < 3; i++)
        expect_heard(own);
}

Test(drivers, ice_is_asked_for_low_latency_unless_the_user_has_chosen)
{
    open_nic("net_ice", 1);
    cr_assert_str_eq(nic.arguments, "rx_low_latency=1");
    port_close(port);
    nic_install("net_ice");
    open_spec(NIC_SPEC ",driver.rx_low_latency=0", 1);
    cr_assert_str_eq(nic.arguments, "rx_low_latency=0");
}
