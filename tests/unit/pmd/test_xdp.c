/* An xdp: port on an interface that its kernel goes on using, against another host's kernel. */
#include "pmd/udp/socket.h"
#include "tests/unit/pmd/busy_nic.h"
#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SPEC "xdp:near"
#define QUEUES 4
#define SENDERS 64 /* enough for the hash of their UDP ports to meet every queue */

static const struct bora_address own = {OWN_IP, OWN_PORT}, peer = {PEER_IP, PEER_PORT},
                                 group = {GROUP_IP, GROUP_PORT};
static struct bora_port *port;
static int home, far_host, kernel;
static uint8_t payload[20000];

/* NICs have combined queues, and veth has only separate ones. This stands in for libc's call,
 * and reports them as a NIC would while `as_combined` is set. With `as_wire` it
 * hides that the driver is a virtual one. */
static bool as_combined, as_wire;

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct ifreq *argument = va_arg(arguments, void *);
    va_end(arguments);
    int result = (int)syscall(SYS_ioctl, fd, request, argument);
    if (as_combined && result == 0 && request == SIOCETHTOOL) {
        struct ethtool_channels *channels = (void *)argument->ifr_data;
        if (channels->cmd == ETHTOOL_GCHANNELS)
            *channels = (struct ethtool_channels){
                .cmd = channels->cmd, .max_combined = QUEUES, .combined_count = QUEUES};
    }
    if (as_wire && result == 0 && request == SIOCETHTOOL) {
        struct ethtool_drvinfo *info = (void *)argument->ifr_data;
        if (info->cmd == ETHTOOL_GDRVINFO)
            *info->driver = '\0';
    }
    return result;
}

static void run_far(const char *command)
{
    sandbox_switch(far_host);
    sandbox_run("%s", command);
    sandbox_switch(home);
}

static int far_socket(struct bora_address address)
{
    sandbox_switch(far_host);
    int fd = socket_open(address);
    sandbox_switch(home);
    return fd;
}

static void lay_cable(unsigned queues)
{
    if (!sandbox_is_real_root())
        cr_skip_test("attaching an XDP program needs real root");
    far_host = sandbox_new_host();
    home = sandbox_switch(far_host);
    sandbox_switch(home);
    sandbox_run("ip link add near numrxqueues %1$u numtxqueues %1$u type veth"
                " peer name far numrxqueues %1$u numtxqueues %1$u netns /proc/self/fd/%2$d;"
                "ip address add 192.0.2.1/24 dev near; ip link set near up;"
                "ip route add default via 192.0.2.2",
                queues, far_host);
    run_far("ip address add 192.0.2.2/24 dev far; ip link set far up;"
            "ip route add default dev far; ethtool -K far tx off >/dev/null");
    kernel = far_socket(peer);
}

static void open_port(unsigned workers)
{
    port = port_open(SPEC, workers, OWN_PORT);
    STEP_UNTIL(port->link_up);
}

/* These two return whether it went past the kernel. */

static bool arrives(int from, struct bora_address to, uint32_t size)
{
    uint64_t before = port_count(port, BORA_PORT_XDP_RX_KERNEL);
    payload[0]++;
    socket_send(from, to, payload, size);
    port_expect(port, to, payload, size);
    return port_count(port, BORA_PORT_XDP_RX_KERNEL) == before;
}

static void expect_at(int fd, uint32_t size)
{
    static uint8_t received[sizeof payload];
    if (socket_receive(fd, received, sizeof received) != size ||
        memcmp(received, payload, size) != 0)
        cr_assert_fail("a socket got the wrong datagram");
}

static bool leaves(unsigned queue, struct bora_address to, int fd)
{
    uint64_t before = port_count(port, BORA_PORT_XDP_TX_KERNEL);
    payload[0]++;
    port_send(port, queue, to, payload, 100);
    expect_at(fd, 100);
    return port_count(port, BORA_PORT_XDP_TX_KERNEL) == before;
}

#define REPEAT_UNTIL(condition)        \
    for (; !(condition); usleep(1000)) \
    ports_step()

static int join_on(int fd, uint32_t interface_ip)
{
    struct ip_mreq request = {{htonl(GROUP_IP)}, {htonl(interface_ip)}};
    cr_assert_eq(setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof request), 0);
    return fd;
}

TestSuite(xdp, .init = sandbox_enter, .fini = ports_finish);

Test(xdp, takes_its_own_datagrams_from_every_queue_and_nothing_else)
{
    lay_cable(QUEUES);
    struct bora_address other = {OWN_IP, 7500};
    int neighbour = socket_open(other);
    for (unsigned round = 0; round < 4; round++) {
        unsigned workers = round % 2 ? 3 : 1;
        as_combined = round >= 2;
        open_port(workers);
        cr_assert_eq(port->ops->bind(port, other.port, &port_error), -EADDRINUSE);
        unsigned past_kernel = payload[0] = 0;
        for (uint16_t i = 0; i < SENDERS; i++) {
            int sender = far_socket((struct bora_address){PEER_IP, 8000 + i});
            past_kernel += arrives(sender, own, 1472 - i);
            socket_send(sender, other, payload, 10);
            expect_at(neighbour, 10);
            close(sender);
        }
        /* One in 65,536 has a checksum that looks unfinished, but these never change. */
        cr_assert_eq(past_kernel, SENDERS);
        for (unsigned i = 0; i < workers; i++) {
            cr_assert_gt(bora_counter_read(&port->queues[i]->counters[BORA_PORT_RX_DATAGRAMS]), 0);
            REPEAT_UNTIL(leaves(i, peer, kernel));
        }
        port->ops->unbind(port, OWN_PORT);
        int successor = socket_open(own);
        socket_send(kernel, own, payload, 10);
        expect_at(successor, 10);
        close(successor);
        port_close(port);
        port = NULL;
        sandbox_run("test -z \"$(ip -d link show near | grep -E 'xdp|allmulti [1-9]')\"");
    }
}

Test(xdp, what_it_cannot_take_comes_through_the_kernel_in_order)
{
    lay_cable(1);
    open_port(1);
    unsigned seed = 1;
    random_fill(&seed, payload, sizeof payload);
    for (unsigned round = 0; round < 3; round++) {
        REPEAT_UNTIL(arrives(kernel, own, 100));
        static const uint32_t sizes[] = {10, 11, 2088, 12, sizeof payload, 13};
        /* The later rounds take longer than a detour does if the port keeps up. */
        for (unsigned i = 0; i < 6; i++, usleep(round ? 25000 : 0))
            socket_send(kernel, own, payload, sizes[i]);
        for (unsigned i = 0; i < 6; i++)
            port_expect(port, own, payload, sizes[i]);
    }
    for (uint32_t size = 100; size < 3000; size += 2000) {
        REPEAT_UNTIL(arrives(kernel, own, 100));
        struct bora_queue *queue = port->queues[0];
        cr_assert(queue->ops->prepare_sleep(queue) &&
                  poll(&(struct pollfd){queue->fd, POLLIN, 0}, 1, 0) == 0);
        socket_send(kernel, own, payload, size);
        cr_assert_eq(poll(&(struct pollfd){queue->fd, POLLIN, 0}, 1, -1), 1);
        port_expect(port, own, payload, size);
    }
    /* A caller who steps once in each cycle, and always finds a frame, still gets the kernel's. */
    REPEAT_UNTIL(arrives(kernel, own, 100));
    socket_send(kernel, own, payload, 100);
    socket_send(kernel, own, payload, 2088);
    struct bora_datagram burst[BORA_BURST];
    bora_time next_cycle = bora_after(bora_now(), 2 * BORA_MILLISECOND);
    cr_assert_eq(port->queues[0]->ops->receive(port->queues[0], burst, next_cycle), 2);
    cr_assert(burst[0].size == 100 && burst[1].size == 2088);

    run_far("ethtool -K far tx on >/dev/null");
    cr_assert(!arrives(kernel, own, 100));

    struct bora_address local = {OWN_IP, 7500};
    int neighbour = socket_open(local);
    cr_assert(!arrives(neighbour, own, 100) && !leaves(0, local, neighbour));
}

/* One in 65,536 has a checksum that is the same as its pseudo-header's sum. */
Test(xdp, on_a_wire_a_right_checksum_that_looks_unfinished_starts_no_detour)
{
    uint8_t udp[BORA_UDP_SIZE + 2] = {0}, *data = udp + BORA_UDP_SIZE;
    uint16_t pseudo = (uint16_t)~plain_udp_checksum(PEER_IP, OWN_IP, udp, sizeof udp);
    /* Swapping the payload with its checksum leaves the sum as it was. */
    bora_net_put16(data, pseudo);
    write_udp_header(udp, OWN_IP, OWN_PORT, 2);
    memcpy(data, udp + BORA_UDP_CHECKSUM, 2);
    write_udp_header(udp, OWN_IP, OWN_PORT, 2);
    cr_assert_eq(bora_net_get16(udp + BORA_UDP_CHECKSUM), pseudo);

    as_wire = true;
    lay_cable(1);
    open_port(1);
    socket_send(kernel, own, data, 2);
    port_expect(port, own, data, 2);
    cr_assert_eq(port_count(port, BORA_PORT_XDP_RX_KERNEL), 0);

    /* A link that only passes for a wire is found out by its first such datagram. */
    run_far("ethtool -K far tx on >/dev/null");
    socket_send(kernel, own, "lost", 4);
    STEP_UNTIL(port_count(port, BORA_PORT_RX_UDP_CHECKSUM_UNFINISHED));
    cr_assert(!arrives(kernel, own, 100));
}

Test(xdp, each_datagram_has_its_own_dscp_by_either_way)
{
    lay_cable(1);
    open_port(1);
    port_check_dscp(port, peer, kernel);
    cr_assert_gt(port_count(port, BORA_PORT_XDP_TX_KERNEL), 0);
    REPEAT_UNTIL(leaves(0, peer, kernel));
    uint64_t before = port_count(port, BORA_PORT_XDP_TX_KERNEL);
    port_check_dscp(port, peer, kernel);
    cr_assert_eq(port_count(port, BORA_PORT_XDP_TX_KERNEL), before);
}

Test(xdp, a_group_is_taken_only_while_no_other_program_has_it)
{
    lay_cable(1);
    open_port(1);
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    int far_member = join_on(far_socket(group), PEER_IP);
    cr_assert_eq(setsockopt(kernel, IPPROTO_IP, IP_MULTICAST_LOOP, &(int){0}, sizeof(int)), 0);
    for (unsigned wildcard = 0; wildcard < 2; wildcard++) {
        REPEAT_UNTIL(arrives(kernel, group, 100) && leaves(0, group, far_member));
        int member = join_on(
            socket_open((struct bora_address){wildcard ? 0 : GROUP_IP, GROUP_PORT}), OWN_IP);
        /* With a wildcard socket it needs no help from the port. Another has to be heard from. */
        port_pause(port, true);
        if (!wildcard) {
            socket_send(member, own, "here", 4);
            struct bora_datagram heard[BORA_BURST];
            while (!port->queues[0]->ops->receive(port->queues[0], heard, bora_now())) {
            }
            bora_buffer_release(heard->buffer);
        }
        socket_send(kernel, group, payload, 100);
        expect_at(member, 100);
        port_pause(port, false);
        port_expect(port, group, payload, 100);

        /* For longer than any detour. The port's own multicast must not come back meanwhile. */
        for (unsigned i = 0; i < 5; i++, usleep(10000)) {
            cr_assert(!leaves(0, group, member));
            expect_at(far_member, 100);
            cr_assert(!arrives(kernel, group, 100));
            expect_at(member, 100);
        }
        close(member);
    }
}

Test(xdp, sends_where_the_kernel_would)
{
    lay_cable(1);
    open_port(1);
    struct bora_address routed = {FAR_IP, PEER_PORT};
    run_far(
        "ip address add 198.51.100.1/32 dev lo; echo 1 >/proc/sys/net/ipv4/conf/far/arp_ignore");
    int beyond = far_socket(routed);
    cr_assert(port->ops->reach(port, FAR_IP) == BORA_REACH_ROUTED && !leaves(0, routed, beyond));
    REPEAT_UNTIL(leaves(0, routed, beyond));

    /* Only the kernel's own check of a stale neighbour can find the new address. */
    run_far("ip link set far address 02:00:00:00:00:99");
    sandbox_run("cd /proc/sys/net/ipv4/neigh/near; echo 0 >delay_first_probe_time;"
                "echo 10 >base_reachable_time_ms; echo 20 >retrans_time_ms;"
                "ip neighbour change 192.0.2.2 dev near nud stale");
    while (recv(beyond, payload, 1, MSG_DONTWAIT) < 0) {
        port_send(port, 0, routed, payload, 1);
        ports_step();
        usleep(5000);
    }
    run_far("ip link set far down");
    STEP_UNTIL(!port->link_up);
}

Test(xdp, held_buffers_run_down_in_order)
{
    lay_cable(1);
    sandbox_switch(far_host);
    struct bora_port *sender = port_open("udp:far", 1, PEER_PORT + 1);
    sandbox_switch(home);
    open_port(1);
    port_check_supply(sender, port, 1000);
    port_close(sender);
}

Test(xdp, attaches_again_while_old_buffers_are_out)
{
    lay_cable(1);
    open_port(1);
    struct bora_queue *queue = port->queues[0];
    for (unsigned round = 0; round < 2; round++) {
        REPEAT_UNTIL(arrives(kernel, own, 100) && leaves(0, peer, kernel));
        socket_send(kernel, own, "held", 4);
        struct bora_datagram held = port_receive(port);
        struct bora_frame frame = {.to = peer, .from_port = OWN_PORT, .size = 3};
        cr_assert(queue->ops->reserve(queue, &frame));

        sandbox_run("ip link delete near");
        STEP_UNTIL(*port->trouble.text);
        lay_cable(1);
        STEP_UNTIL(port->link_up);
        REPEAT_UNTIL(arrives(kernel, own, 100) && leaves(0, peer, kernel));
        cr_assert_arr_eq(held.data, "held", 4);
        bora_buffer_release(held.buffer);
        memcpy(frame.data, payload, 3);
        cr_assert_eq(queue->ops->send(queue, &frame, 1, BORA_TIME_ZERO), 1);
        expect_at(kernel, 3);
    }
    sandbox_run("ip address flush dev near; ip address add 192.0.2.9/24 dev near");
    STEP_UNTIL(port->ip == OWN_IP + 8);
    REPEAT_UNTIL(arrives(kernel, (struct bora_address){OWN_IP + 8, OWN_PORT}, 100) &&
                 leaves(0, peer, kernel));
}

Test(xdp, a_frame_that_is_left_when_the_address_goes_keeps_no_worker_awake)
{
    lay_cable(1);
    open_port(1);
    REPEAT_UNTIL(arrives(kernel, own, 100));
    struct pollfd sleeper = {port->queues[0]->fd, POLLIN, 0};
    socket_send(kernel, own, "old", 3);
    cr_assert_eq(poll(&sleeper, 1, -1), 1);
    sandbox_run("ip address flush dev near");
    while (port->link_up)
        port->ops->maintain(port, bora_now());
    ports_step();
    cr_assert_eq(poll(&sleeper, 1, 0), 0);

    sandbox_run("ip address add 192.0.2.1/24 dev near");
    STEP_UNTIL(port->link_up);
    REPEAT_UNTIL(arrives(kernel, own, 100) && leaves(0, peer, kernel));
}

Test(xdp, leaves_other_programs_alone)
{
    lay_cable(1);
    port_expect_refusal("xdp:lo", 1, -EINVAL, "use udp:lo");
    port_expect_refusal(SPEC, 2, -EINVAL, "ethtool -L");
    int index = (int)if_nametoindex("near");
    const struct bpf_insn pass[] = {{BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS},
                                    {BPF_JMP | BPF_EXIT}};
    int foreign = bpf_prog_load(BPF_PROG_TYPE_XDP, "foreign", "", pass, 2, NULL);
    cr_assert_eq(bpf_xdp_attach(index, foreign, 0, NULL), 0);
    port_expect_refusal(SPEC, 1, -EBUSY, "xdp off");
    sandbox_run("ip -d link show near | grep -q foreign; ip link set near xdp off");

    open_port(1);
    port_expect_refusal(SPEC, 1, -EBUSY, "via:NAME");
    cr_assert(arrives(kernel, own, 100));
}

Test(xdp, names_an_mtu_that_the_driver_runs_no_program_with)
{
    lay_cable(1);
    sandbox_run("ip link set near mtu 9000");
    run_far("ip link set far mtu 9000");
    port_expect_refusal(SPEC, 1, -EMSGSIZE, "MTU is 9000");
}

static unsigned program_changes;

/* These two stand in front of libbpf's, for DPDK's driver too. */
int bpf_xdp_attach(int ifindex, int prog_fd, __u32 flags, const struct bpf_xdp_attach_opts *opts)
{
    program_changes++;
    return ((__typeof__(bpf_xdp_attach) *)dlsym(RTLD_NEXT, __func__))(ifindex, prog_fd, flags,
                                                                      opts);
}

struct bpf_link *bpf_program__attach_xdp(const struct bpf_program *prog, int ifindex)
{
    program_changes++;
    return ((__typeof__(bpf_program__attach_xdp) *)dlsym(RTLD_NEXT, __func__))(prog, ifindex);
}

/* Many drivers reset the NIC whenever a program comes or goes. */
Test(xdp, attaches_a_program_only_once)
{
    lay_cable(4);
    open_port(1);
    cr_assert_eq(program_changes, 1);
    cr_assert(arrives(kernel, own, 100));
}

Test(xdp, a_busy_nic_holds_up_no_worker)
{
    lay_cable(1);
    open_port(1);
    REPEAT_UNTIL(leaves(0, peer, kernel));
    check_busy_nic(port, peer, kernel);
}
