#include "pmd/port/ip6.h"
#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <poll.h>
#include <rte_lcore.h>

#define LOOPBACK 0x7f000001

TestSuite(udp, .init = sandbox_enter, .fini = ports_finish);

static const struct bora_address local = {LOOPBACK, OWN_PORT};
static const struct bora_address own = {OWN_IP, OWN_PORT};
static const struct bora_address peer = {PEER_IP, PEER_PORT};
static const struct bora_address group = {GROUP_IP, GROUP_PORT};

/* Joins this host (`near`, OWN_IP) to a new one, and returns a socket there. */
static int connect_peer(void)
{
    int host = sandbox_new_host();
    sandbox_run("ip link add near type veth peer name far netns /proc/self/fd/%d;"
                "ip address add 192.0.2.1/24 dev near; ip link set near up",
                host);
    int home = sandbox_switch(host);
    sandbox_run("ip address add 192.0.2.2/24 dev far; ip link set far up;"
                "ip route add default dev far");
    int fd = socket_open(peer);
    sandbox_switch(home);
    sandbox_run("until ip link show near | grep -q 'state UP'; do sleep 0.01; done");
    return fd;
}

static void join(struct bora_port *port)
{
    cr_assert_eq(port->ops->join(port, group, &port_error), 0, "%s", port_error.text);
}

Test(udp, each_datagram_has_its_own_dscp)
{
    struct bora_address other = {LOOPBACK, PEER_PORT};
    port_check_dscp(port_open("udp:lo", 1, OWN_PORT), other, socket_open(other));
}

Test(udp, carries_every_size_from_every_queue_without_an_eal)
{
    static uint8_t payload[65507];
    static const uint32_t sizes[] = {0, 1, 2303, 2304, 2305, 14720, sizeof payload};
    struct bora_port *port = port_open("udp:lo", 2, OWN_PORT);
    cr_assert(port->link_up && port->multicast && port->max_datagram == sizeof payload);
    unsigned seed = 1;
    for (unsigned i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        random_fill(&seed, payload, sizes[i]);
        port_send(port, i % 2, local, payload, sizes[i]);
        port_expect(port, local, payload, sizes[i]);
    }
    struct pollfd readable = {port->queues[0]->fd, POLLIN, 0};
    cr_assert_eq(poll(&readable, 1, 0), 0);
    socket_send(socket_open((struct bora_address){LOOPBACK, PEER_PORT}), local, "x", 1);
    cr_assert_eq(poll(&readable, 1, -1), 1);
    struct bora_address from = port_receive(port).from;
    cr_assert(from.ip == LOOPBACK && from.port == PEER_PORT);
    cr_assert_eq(rte_lcore_count(), 0);
    port_close(port);
}

Test(udp, unicast_is_exclusive_and_multicast_is_shared)
{
    struct bora_port *a = port_open("udp:lo", 1, OWN_PORT);
    struct bora_port *b = port_open("udp:lo", 1, PEER_PORT);
    cr_assert_eq(b->ops->bind(b, OWN_PORT, &port_error), -EADDRINUSE);
    socket_open((struct bora_address){INADDR_ANY, 7500});
    cr_assert_eq(b->ops->bind(b, 7500, &port_error), -EADDRINUSE);

    int other_program = socket_open((struct bora_address){INADDR_ANY, GROUP_PORT});
    join(a);
    join(b);
    join(b);
    b->ops->leave(b, group);
    port_send(a, 0, group, "all", 3);
    port_expect(a, group, "all", 3);
    port_expect(b, group, "all", 3);
    cr_assert_eq(socket_receive(other_program, (char[8]){0}, 8), 3);

    b->ops->leave(b, group);
    port_send(a, 0, group, "not b", 5);
    port_expect(a, group, "not b", 5);
    a->ops->unbind(a, OWN_PORT);
    port_send(a, 0, local, "x", 1);
    cr_assert_eq(port_count(a, BORA_PORT_TX_NOT_BOUND), 1);
    cr_assert_eq(b->ops->bind(b, OWN_PORT, &port_error), 0);
    port_send(b, 0, local, "b", 1);
    port_expect(b, local, "b", 1);
    port_close(a);
    port_close(b);
}

Test(udp, loopback_hears_this_host_and_no_other)
{
    int remote = connect_peer();
    struct bora_port *wire = port_open("udp:auto", 1, OWN_PORT);
    struct bora_port *loop = port_open("udp:lo", 1, OWN_PORT);
    cr_assert_str_eq(wire->name, "udp:near");
    join(wire);
    join(loop);
    socket_send(remote, group, "far", 3);
    port_expect(wire, group, "far", 3);
    port_send(loop, 0, peer, "stays here", 10);
    port_send(loop, 0, group, "loop", 4);
    port_expect(loop, group, "loop", 4);
    port_send(wire, 0, group, "wire", 4);
    port_expect(wire, group, "wire", 4);
    port_expect(loop, group, "wire", 4);
    port_send(wire, 0, own, "self", 4);
    port_expect(wire, own, "self", 4);
    port_send(wire, 0, peer, "first", 5);
    cr_assert_eq(socket_receive(remote, (char[8]){0}, 8), 5);
    cr_assert_eq(port_count(loop, BORA_PORT_RX_DATAGRAMS), 2);

    cr_assert_eq(wire->ops->reach(wire, PEER_IP), BORA_REACH_ON_LINK);
    cr_assert_eq(wire->ops->reach(wire, LOOPBACK), BORA_REACH_NONE);
    cr_assert_eq(wire->ops->reach(wire, FAR_IP), BORA_REACH_NONE);
    sandbox_run("ip route add default via 192.0.2.2");
    cr_assert_eq(wire->ops->reach(wire, FAR_IP), BORA_REACH_ROUTED);
    cr_assert_eq(loop->ops->reach(loop, PEER_IP), BORA_REACH_NONE);
    cr_assert_eq(loop->ops->reach(loop, OWN_IP), BORA_REACH_ROUTED);
    port_close(wire);
    port_close(loop);
}

/* Bursts with runs of equal sizes, which the kernel is given as one. */
Test(udp, a_burst_arrives_as_the_datagrams_that_were_sent)
{
    static const uint32_t sizes[] = {1472, 1472, 1472, 1472, 700, 700, 1, 0};
    int fd = connect_peer();
    struct bora_queue *queue = port_open("udp:near", 1, OWN_PORT)->queues[0];
    unsigned seed = 1;
    for (unsigned round = 0; round < 50; round++) {
        struct bora_frame frames[BORA_BURST];
        for (unsigned i = 0; i < BORA_BURST; i++) {
            frames[i] = (struct bora_frame){
                .to = peer, .from_port = OWN_PORT, .size = sizes[round ? rand_r(&seed) % 8 : 0]};
            cr_assert(queue->ops->reserve(queue, &frames[i]));
            memset(frames[i].data, (int)i, frames[i].size);
        }
        cr_assert_eq(queue->ops->send(queue, frames, BORA_BURST, BORA_TIME_ZERO), BORA_BURST);
        for (unsigned i = 0; i < BORA_BURST; i++) {
            uint8_t bytes[2000], expected[sizeof bytes];
            memset(expected, (int)i, sizeof expected);
            cr_assert_eq(socket_receive(fd, bytes, sizeof bytes), frames[i].size);
            cr_assert_eq(memcmp(bytes, expected, frames[i].size), 0);
        }
    }
    cr_assert_eq(bora_counter_read(&queue->counters[BORA_PORT_TX_DATAGRAMS]), 50 * BORA_BURST);
}

#define GSO_SIZE 50500 /* more datagrams than a burst, of which the last is shorter */
#define SEGMENT_SIZE 1000

static uint8_t segments[GSO_SIZE];

static int connect_train_sender(void)
{
    int fd = connect_peer();
    random_fill(&(unsigned){1}, segments, sizeof segments);
    cr_assert_eq(setsockopt(fd, SOL_UDP, UDP_SEGMENT, &(int){SEGMENT_SIZE}, sizeof(int)), 0);
    return fd;
}

static void expect_train(struct bora_port *port)
{
    for (uint32_t at = 0; at < GSO_SIZE; at += SEGMENT_SIZE)
        port_expect(port, own, segments + at,
                    at + SEGMENT_SIZE < GSO_SIZE ? SEGMENT_SIZE : GSO_SIZE - at);
}

Test(udp, the_rest_of_a_train_is_due_at_once_and_keeps_its_place)
{
    int remote = connect_train_sender();
    struct bora_port *port = port_open("udp:near", 1, OWN_PORT);
    struct bora_queue *queue = port->queues[0];
    socket_send(remote, own, segments, sizeof segments);
    STEP_UNTIL(port_count(port, BORA_PORT_RX_DATAGRAMS));
    cr_assert_eq(port_count(port, BORA_PORT_RX_DATAGRAMS), BORA_BURST);
    cr_assert_eq(queue->ops->deadline(queue).ns, 0);
    socket_send(remote, own, "next", 4);
    expect_train(port);
    port_expect(port, own, "next", 4);
    cr_assert_eq(queue->ops->deadline(queue).ns, BORA_NEVER.ns);
}

Test(udp, held_trains_are_not_limited_to_the_large_buffers)
{
    enum {
        TRAINS = 200,
        SIZE = 3 * SEGMENT_SIZE
    };
    int remote = connect_train_sender();
    struct bora_port *port = port_open("udp:near", 1, OWN_PORT);
    for (unsigned round = 0; round < 3; round++) {
        static struct bora_datagram held[3 * TRAINS];
        for (unsigned i = 0; i < 3 * TRAINS; i++) {
            if (i % 3 == 0)
                socket_send(remote, own, segments + i / 3, SIZE);
            held[i] = port_receive(port);
            cr_assert(held[i].supply <= (i ? BORA_SUPPLY_SCARCE : BORA_SUPPLY_PLENTY));
        }
        for (unsigned i = 0; i < 3 * TRAINS; i++) {
            cr_assert_eq(
                memcmp(held[i].data, segments + i / 3 + i % 3 * SEGMENT_SIZE, SEGMENT_SIZE), 0);
            bora_buffer_release(held[i].buffer);
        }
    }
}

/* Beside shm, a socket is read only when the worker has been woken. */
Test(udp, a_member_that_rests_gives_up_a_whole_train)
{
    int remote = connect_train_sender();
    struct bora_port *port = port_open("shm+udp:near", 1, OWN_PORT);
    socket_send(remote, own, segments, sizeof segments);
    expect_train(port);
}

Test(udp, never_fragments_and_follows_the_link)
{
    static const uint8_t payload[1472];
    int remote = connect_peer();
    struct bora_port *port = port_open("udp:near", 1, OWN_PORT);
    cr_assert_eq(port->max_datagram, sizeof payload);
    sandbox_run("ip link set near mtu 1400");
    port_send(port, 0, peer, payload, sizeof payload);
    port_send(port, 0, group, payload, sizeof payload);
    cr_assert_eq(port_count(port, BORA_PORT_TX_OVERSIZE), 2);

    STEP_UNTIL(port->max_datagram == 1372);
    sandbox_run("ip link set near mtu 9000");
    STEP_UNTIL(port->max_datagram == 8972);

    sandbox_run("ip link set near down");
    STEP_UNTIL(!port->link_up);
    port_send(port, 0, peer, "x", 1);
    cr_assert_eq(port_count(port, BORA_PORT_TX_LINK_DOWN), 1);
    sandbox_run("ip link set near up");
    STEP_UNTIL(port->link_ups == 2);
    port_send(port, 0, peer, "up", 2);
    cr_assert_eq(socket_receive(remote, (char[8]){0}, 8), 2);
    port_close(port);
}

static void expect_trouble(struct bora_port *port, const char *words)
{
    STEP_UNTIL(strstr(port->trouble.text, words));
    cr_assert_not(port->link_up);
}

/* Both ways, and to the group. */
static void expect_working(struct bora_port *port, int remote, uint32_t ip)
{
    STEP_UNTIL(port->link_up && port->ip == ip);
    struct bora_address at = {ip, OWN_PORT};
    socket_send(remote, at, "in", 2);
    port_expect(port, at, "in", 2);
    socket_send(remote, group, "all", 3);
    port_expect(port, group, "all", 3);
    port_send(port, 0, peer, "out", 3);
    cr_assert_eq(socket_receive(remote, (char[8]){0}, 8), 3);
}

Test(udp, keeps_its_ports_and_groups_while_the_interface_comes_and_goes)
{
    struct bora_port *port = port_open("udp:near,family=ipv4", 1, OWN_PORT);
    struct bora_port *rival = port_open("udp:near", 1, PEER_PORT);
    join(port);
    for (unsigned round = 0; round < 2; round++) {
        expect_trouble(port, "no interface 'near'; this host has lo");
        cr_assert_eq(rival->ops->bind(rival, OWN_PORT, &port_error), -EADDRINUSE);
        port_send(port, 0, peer, "lost", 4);
        cr_assert_eq(port_count(port, BORA_PORT_TX_LINK_DOWN), round + 1);
        int remote = connect_peer();
        expect_working(port, remote, OWN_IP);

        sandbox_run("ip address flush dev near");
        expect_trouble(port, "no IPv4 address");
        uint32_t link_ups = port->link_ups;
        sandbox_run("ip address add 192.0.2.9/24 dev near");
        expect_working(port, remote, OWN_IP + 8);
        cr_assert_gt(port->link_ups, link_ups);

        sandbox_run("ip link set near down name other; ip link set other up;"
                    "ip address add 198.51.100.1/24 dev other");
        STEP_UNTIL(port->other_ips[0] == 0xc6336401);
        cr_assert_eq(port->ops->reach(port, 0xc6336402), BORA_REACH_ON_LINK);
        expect_working(port, remote, OWN_IP + 8);
        sandbox_run("ip link delete other");
    }
}

Test(udp, strangers_do_not_displace_kept_ip6_addresses)
{
    struct bora_ip6_table *table = bora_ip6_table_create(1);
    struct in6_addr address = {.s6_addr = {0x20, 0x01, 0x0d, 0xb8}}, found;
    static uint32_t kept[2000];
    for (uint32_t i = 0; i < 500000; i++) {
        address.s6_addr32[3] = i;
        uint32_t handle = bora_ip6_add(table, &address);
        if (!bora_ip_is_ip6_host(handle) || !bora_ip6_find(table, handle, &found) ||
            !IN6_ARE_ADDR_EQUAL(&found, &address) || bora_ip6_source(table, &address) != handle)
            cr_assert_fail("address %u has no handle of its own", i);
        if (i % 100 == 0 && i / 100 < 2000)
            bora_ip6_keep(table, kept[i / 100] = handle);
    }
    for (uint32_t i = 0; i < 2000; i++)
        if (!bora_ip6_find(table, kept[i], &found) || found.s6_addr32[3] != 100 * i)
            cr_assert_fail("kept address %u was displaced", i);
    cr_assert_str_eq(bora_ip_and_port_text(table, kept[0], 7410).text, "[2001:db8::]:7410");
    cr_assert_str_eq(bora_ip_and_port_text(table, OWN_IP, 7410).text, "192.0.2.1:7410");
    bora_ip6_table_release(table);
}

Test(udp, held_buffers_starve_nothing)
{
    for (uint32_t size = 100; size <= 10000; size *= 100) {
        struct bora_port *port = port_open("udp:lo", 1, OWN_PORT);
        port_check_supply(port, port, size);
        port_close(port);
    }
}

Test(udp, counts_what_the_kernel_drops)
{
    static const uint8_t payload[60000];
    struct bora_port *port = port_open("udp:lo", 1, OWN_PORT);
    uint64_t sent = 0;
    while (sent++ < 1000)
        port_send(port, 0, local, payload, sizeof payload);
    for (struct pollfd readable = {port->queues[0]->fd, POLLIN, 0}; poll(&readable, 1, 0);)
        ports_step();
    port_send(port, 0, local, "x", 1);
    STEP_UNTIL(port_count(port, BORA_PORT_RX_KERNEL_DROPS));
    cr_assert_eq(port_count(port, BORA_PORT_RX_KERNEL_DROPS) +
                     port_count(port, BORA_PORT_RX_DATAGRAMS) +
                     port_count(port, BORA_PORT_RX_NO_BUFFER),
                 sent);
    port_close(port);
}

Test(udp, serves_the_ports_of_120_participants)
{
    struct bora_port *port = port_open("udp:lo", 1, OWN_PORT);
    for (uint16_t i = OWN_PORT + 1; i < OWN_PORT + 240; i++) {
        cr_assert_eq(port->ops->bind(port, i, &port_error), 0);
        port_send(port, 0, (struct bora_address){LOOPBACK, i}, &i, sizeof i);
    }
    for (unsigned i = 1; i < 240; i++) {
        struct bora_datagram datagram = port_receive(port);
        cr_assert_arr_eq(datagram.data, &datagram.to.port, 2);
    }
    port_close(port);
}
