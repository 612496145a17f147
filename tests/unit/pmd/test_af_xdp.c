/* Bora's stack on one end of a veth pair, against the kernel's on the other. */
#include "pmd/open.h"
#include "tests/unit/pmd/busy_nic.h"
#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <rte_version.h>
#include <sched.h>
#include <sys/mount.h>

#define SPEC "vdev:net_af_xdp0,iface=near,ip=192.0.2.1/24"

static const struct bora_address own = {OWN_IP, OWN_PORT};
static const struct bora_address peer = {PEER_IP, PEER_PORT};
static int far_host;
static int kernel;

static void lay_cable(void)
{
    if (!sandbox_is_real_root())
        cr_skip_test("attaching an XDP program needs real root");
    far_host = sandbox_new_host();
    sandbox_run("ip link add near type veth peer name far netns /proc/self/fd/%d;"
                "ip link set near up",
                far_host);
    int home = sandbox_switch(far_host);
    sandbox_run("ip address add 192.0.2.2/24 dev far; ip link set far up;"
                "ip route add default dev far; ethtool -K far tx off >/dev/null");
    kernel = socket_open(peer);
    sandbox_switch(home);
}

static struct bora_port *open_port(const char *spec)
{
    struct bora_port *port = port_open(spec, 1, OWN_PORT);
    STEP_UNTIL(port->link_up);
    return port;
}

TestSuite(af_xdp, .init = sandbox_enter, .fini = ports_finish);

Test(af_xdp, exchanges_udp_and_fragments_with_the_kernel)
{
    static uint8_t payload[65507];
    static uint8_t received[2000];
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    struct bora_address group = {GROUP_IP, GROUP_PORT};
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    unsigned seed = 1;
    /* More frames than the pool has, so that they must all be coming back. */
    for (uint32_t i = 0; i < 8000; i++) {
        uint32_t size = i % (port->max_datagram + 1);
        random_fill(&seed, payload, 16);
        port_send(port, 0, peer, payload, size);
        if (socket_receive(kernel, received, sizeof received) != size ||
            memcmp(received, payload, size) != 0)
            cr_assert_fail("datagram %u", i);
    }
    for (unsigned i = 0; i < 400; i++) {
        uint32_t size = i ? random_below(&seed, i % 4 ? sizeof payload : 3000) : sizeof payload;
        random_fill(&seed, payload, size);
        socket_send(kernel, i % 2 ? group : own, payload, size);
        port_expect(port, i % 2 ? group : own, payload, size);
    }
    socket_send(kernel, own, "wake", 4);
    cr_assert_eq(poll(&(struct pollfd){port->queues[0]->fd, POLLIN, 0}, 1, -1), 1);
    port_close(port);
}

Test(af_xdp, answers_the_kernels_arp_and_ping)
{
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    sandbox_switch(far_host);
    sandbox_run("echo 0 2147483647 > /proc/sys/net/ipv4/ping_group_range");
    int pinger = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
    uint8_t message[11] = {8, [8] = 'a', 'b', 'c'};
    socket_send(pinger, own, message, sizeof message);
    cr_assert_eq(socket_receive(pinger, message, sizeof message), sizeof message);
    cr_assert(message[0] == 0 && !memcmp(message + 8, "abc", 3));

    sandbox_run("ethtool -K far tx on >/dev/null");
    socket_send(kernel, own, "unfinished", 10);
    STEP_UNTIL(port_count(port, BORA_PORT_RX_UDP_CHECKSUM_UNFINISHED));
    port_close(port);
}

Test(af_xdp, a_snooping_bridge_learns_of_joins_leaves_and_closing)
{
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    int home = sandbox_switch(far_host);
    sandbox_run("ip link add switch up type bridge mcast_snooping 1;"
                "ip link set far master switch; bridge link set dev far fastleave on;"
                "until bridge link | grep -q forwarding; do sleep 0.01; done");
    sandbox_switch(home);
    struct bora_address group = {GROUP_IP, GROUP_PORT};
    for (unsigned step = 0; step < 4; step++) {
        bool joined = step % 2 == 0;
        if (joined)
            cr_assert_eq(port->ops->join(port, group, &port_error), 0);
        else if (step == 1)
            port->ops->leave(port, group);
        else
            port_close(port);
        ports_step();
        sandbox_switch(far_host);
        sandbox_run("%s bridge mdb | grep -q 239.255.0.1; do sleep 0.01; done",
                    joined ? "until" : "while");
        sandbox_switch(home);
    }
}

Test(af_xdp, reopens_in_either_mode_and_gives_the_interface_back)
{
    lay_cable();
    port_expect_refusal("vdev:net_af_xdp0,iface=nosuch,ip=192.0.2.1/24", 1, -ENODEV, "'nosuch'");
#if RTE_VERSION >= RTE_VERSION_NUM(22, 11, 0, 0)
    port_expect_refusal(SPEC ",force_copy=0", 1, -EINVAL, "sleep");
#else
    port_expect_refusal(SPEC ",busy_budget=0", 1, -EINVAL, "sleep");
    port_expect_refusal(SPEC ",force_copy=1", 1, -EINVAL, "needs DPDK 22.11");
#endif
    for (unsigned i = 0; i < 4; i++) {
        struct bora_port *port = open_port(i % 2 ? SPEC ",busy_budget=64" : SPEC);
        socket_send(kernel, own, "again", 5);
        port_expect(port, own, "again", 5);
        port_close(port);
    }
    sandbox_run("test -z \"$(ip -d link show near | grep -E 'xdp|allmulti [1-9]')\";"
                "ip address add 192.0.2.1/24 dev near");
    int fd = socket_open(own);
    socket_send(kernel, own, "kernel", 6);
    cr_assert_eq(socket_receive(fd, (char[8]){0}, 8), 6);
}

Test(af_xdp, counts_what_a_full_ring_drops)
{
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    socket_send(kernel, own, "arp", 3);
    port_expect(port, own, "arp", 3);
    for (unsigned i = 0; i < 1500; i++)
        socket_send(kernel, own, "x", 1);
    STEP_UNTIL(port_count(port, BORA_PORT_RX_DATAGRAMS) +
                   port_count(port, BORA_PORT_RX_DEVICE_DROPS) >
               1500);
    cr_assert_gt(port_count(port, BORA_PORT_RX_DEVICE_DROPS), 0);
    port_close(port);
}

Test(af_xdp, follows_the_carrier)
{
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    for (unsigned up = 0; up < 2; up++) {
        int home = sandbox_switch(far_host);
        sandbox_run("ip link set far %s", up ? "up" : "down");
        sandbox_switch(home);
        STEP_UNTIL(port->link_up == up);
    }
    port_send(port, 0, peer, "back", 4);
    cr_assert_eq(socket_receive(kernel, (char[8]){0}, 8), 4);
    port_close(port);
}

Test(af_xdp, a_busy_nic_holds_up_no_worker)
{
    lay_cable();
    struct bora_port *port = open_port(SPEC);
    port_send(port, 0, peer, "arp", 3);
    socket_receive(kernel, (char[8]){0}, 8);
    check_busy_nic(port, peer, kernel);
}

static struct bora_error warning;

static void note_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                         const char *text)
{
    (void)watcher, (void)port;
    bora_fail(&warning, 0, "%s", text);
}

Test(af_xdp, leaves_an_interface_that_the_kernel_uses_and_its_settings_alone)
{
    static const char *const uses[][2] = {
        {"ip address add 192.0.2.9/24 dev near", "ip address flush dev near"},
        {"ip link add hub type bridge; ip link set near master hub", "ip link delete hub"}};
    lay_cable();
    cr_assert(unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0 &&
              mount("sysfs", "/sys", "sysfs", 0, NULL) == 0);
    for (unsigned i = 0; i < 2; i++) {
        sandbox_run("%s", uses[i][0]);
        port_expect_refusal(SPEC, 1, -EBUSY, "use xdp:near");
        sandbox_run("test -z \"$(ip link show near | grep xdp)\"; %s", uses[i][1]);
    }
    sandbox_run("ip link set near promisc on");
    struct bora_port *port = open_port(SPEC);
    port->watcher = &(struct bora_port_watcher){.warn = note_warning};
    sandbox_run("ip link show near | grep -q PROMISC; %s", uses[0][0]);
    port->ops->maintain(port, bora_after(bora_now(), 2 * BORA_SECOND));
    cr_assert(strstr(warning.text, "begun to use"), "%s", warning.text);
    port_close(port);
}

Test(af_xdp, names_an_mtu_that_the_driver_runs_no_program_with)
{
    lay_cable();
    sandbox_run("ip link set near mtu 9000");
    int home = sandbox_switch(far_host);
    sandbox_run("ip link set far mtu 9000");
    sandbox_switch(home);
    struct bora_port *port;
    struct bora_port_config config = {.spec = SPEC, .queue_count = 1};
    /* Some versions of libxdp fall back on the kernel's generic XDP, which takes any MTU. */
    if (bora_port_open(&config, &port, &port_error) == 0) {
        cr_assert_lt(port->max_datagram, 3500);
        port->ops->close(port);
    } else {
        cr_assert(strstr(port_error.text, "MTU is 9000"), "%s", port_error.text);
    }
}
