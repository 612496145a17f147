#include "tests/unit/pmd/ports.h"

#include "pmd/open.h"

#include <criterion/redirect.h>
#include <errno.h>
#include <pthread.h>
#include <rte_eal.h>
#include <rte_ethdev.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define RING "vdev:net_ring0,ip=192.0.2.1/24"

TestSuite(vdev, .init = sandbox_enter, .fini = ports_finish);

struct process_state {
    cpu_set_t cpus;
    bool blocked[32];
    void (*handlers[32])(int);
};

static void read_state(struct process_state *state)
{
    sigset_t mask;
    cr_assert_eq(sched_getaffinity(0, sizeof state->cpus, &state->cpus), 0);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int i = 1; i < 32; i++) {
        struct sigaction action = {0};
        sigaction(i, NULL, &action);
        state->handlers[i] = action.sa_handler;
        state->blocked[i] = sigismember(&mask, i);
    }
}

Test(vdev, dpdk_is_a_quiet_guest_even_when_it_fails)
{
    static struct process_state before, after;
    cr_redirect_stdout();
    cr_redirect_stderr();
    read_state(&before);
    port_expect_refusal("vdev:net_nosuch0,ip=192.0.2.1/24", 1, -ENODEV, "no installed DPDK driver");
    port_expect_refusal("vdev:net_null0,colour=red,ip=192.0.2.1/24", 1, -EIO, "check its keys");
    port_expect_refusal("vdev:net_pcap0,rx_pcap=absent,tx_pcap=out,ip=192.0.2.1/24", 1, -EIO,
                        "absent");
    port_expect_refusal("vdev:net_memif0,ip=192.0.2.1/24", 1, -EINVAL, "use memif:");
    port_expect_refusal("vdev:net_pcap0,tx_pcap=out,ip=192.0.2.1/24", 2, -EINVAL, "has 1");
    for (unsigned i = 0; i < 40; i++)
        port_close(port_open(RING, 1, OWN_PORT));
    struct bora_port *port = port_open(RING, 1, OWN_PORT);
    port_expect_refusal(RING, 1, -EEXIST, "number them");
    port_close(port);
    read_state(&after);
    cr_assert_arr_eq(&before, &after, sizeof before);
    fflush(NULL);
    cr_assert_stdout_eq_str("");
    cr_assert_stderr_eq_str("");
}

Test(vdev, attaches_to_the_applications_eal_only_when_asked)
{
    struct bora_port *port;
    struct bora_port_config config = {.spec = RING, .queue_count = 1, .attach_eal = true};
    cr_assert_eq(bora_port_open(&config, &port, &port_error), -EINVAL);
    char *arguments[] = {"test",     "--no-huge",      "--no-shconf",
                         "--no-pci", "--no-telemetry", "--log-level=error"};
    cr_assert_geq(rte_eal_init(6, arguments), 0);
    port_expect_refusal(RING, 1, -EALREADY, "attach_eal");
    cr_assert_eq(bora_port_open(&config, &port, &port_error), 0, "%s", port_error.text);
    cr_assert(port->link_up);
    port->ops->close(port);
}

Test(vdev, af_xdp_names_the_privilege_it_lacks)
{
    port_close(port_open(RING, 1, OWN_PORT));
    bool root = sandbox_is_real_root();
    cr_assert(!root || seteuid(65534) == 0);
    port_expect_refusal("vdev:net_af_xdp0,iface=lo,ip=192.0.2.1/24", 1, -EPERM, "CAP_NET_ADMIN");
    cr_assert(!root || seteuid(0) == 0);
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

Test(vdev, a_ring_hears_itself_and_recycles_every_mbuf)
{
    struct bora_address group = {GROUP_IP, GROUP_PORT};
    struct bora_port *port = port_open(RING, 1, OWN_PORT);
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    long faults = 0;
    for (unsigned i = 0; i < 20000; i++) {
        if (i == 1000)
            faults = page_faults();
        port_send(port, 0, group, "x", 1);
        ports_step();
    }
    /* Far fewer than the pool has pages; sanitizers take some for their shadows. */
    cr_assert_lt(page_faults() - faults, 100);
    cr_assert_geq(port_count(port, BORA_PORT_RX_BAD_SOURCE), 20000);
    cr_assert_eq(port_count(port, BORA_PORT_RX_DATAGRAMS), 0);
    port_close(port);
}

#define DESCRIPTORS 1024

/* Like an Intel NIC: it keeps a ring of mbufs to receive into, and frees a sent one only when its
 * descriptor is used again. */
static struct {
    struct rte_mempool *pool;
    struct rte_mbuf *sent[DESCRIPTORS];
    struct rte_mbuf *empty[DESCRIPTORS];
    unsigned sent_count;
    bool receiving;
} nic;

static uint16_t keep_sent(uint16_t id, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count,
                          void *argument)
{
    (void)id, (void)queue, (void)argument;
    for (uint16_t i = 0; i < count; i++) {
        struct rte_mbuf **descriptor = &nic.sent[nic.sent_count++ % DESCRIPTORS];
        rte_pktmbuf_free(*descriptor);
        rte_mbuf_refcnt_update(*descriptor = mbufs[i], 1);
        nic.pool = mbufs[i]->pool;
    }
    return count;
}

static uint16_t receive_one(uint16_t id, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count,
                            uint16_t room, void *argument)
{
    (void)id, (void)queue, (void)room, (void)argument;
    if (!nic.receiving || !(mbufs[count] = rte_pktmbuf_alloc(nic.pool)))
        return count;
    struct frame frame = udp_frame(GROUP_IP, GROUP_PORT, "held");
    memcpy(rte_pktmbuf_append(mbufs[count], (uint16_t)frame.size), frame.bytes, frame.size);
    return count + 1;
}

static void send_a_ringful(struct bora_port *port)
{
    unsigned before = nic.sent_count;
    for (unsigned i = 0; i < DESCRIPTORS; i++)
        port_send(port, 0, (struct bora_address){.ip = GROUP_IP, .port = GROUP_PORT}, "x", 1);
    cr_assert_geq(nic.sent_count - before, DESCRIPTORS);
}

Test(vdev, sending_resumes_on_a_nic_that_frees_late_while_every_buffer_is_held)
{
    struct bora_port *port = port_open("vdev:net_null0,no-rx=1,ip=192.0.2.1/24", 1, OWN_PORT);
    struct bora_address group = {.ip = GROUP_IP, .port = GROUP_PORT};
    uint16_t id;
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    cr_assert_eq(rte_eth_dev_get_port_by_name("net_null0", &id), 0);
    static const void *callbacks[2]; /* DPDK never frees them */
    callbacks[0] = rte_eth_add_tx_callback(id, 0, keep_sent, NULL);
    callbacks[1] = rte_eth_add_rx_callback(id, 0, receive_one, NULL);
    cr_assert(callbacks[0] && callbacks[1]);
    send_a_ringful(port);
    cr_assert_eq(rte_pktmbuf_alloc_bulk(nic.pool, nic.empty, DESCRIPTORS), 0);

    nic.receiving = true;
    STEP_UNTIL(port_count(port, BORA_PORT_RX_NO_BUFFER));
    nic.receiving = false;
    for (unsigned idle = 0; idle < 100; idle++)
        ports_step();
    cr_assert_leq(rte_mempool_avail_count(nic.pool), 8 * BORA_BURST, "the pool is not drained");
    send_a_ringful(port);
    send_a_ringful(port);
    port_close(port);
}

Test(vdev, pcap_replays_what_it_recorded)
{
    static const uint8_t payload[5000];
    struct bora_address group = {GROUP_IP, GROUP_PORT};
    struct bora_port *port =
        port_open("vdev:net_pcap0,tx_pcap=out,ip=192.0.2.2/24,mtu=9000", 1, PEER_PORT);
    port_send(port, 0, group, payload, sizeof payload);
    port_send(port, 0, group, "recorded", 8);
    port_close(port);
    port = port_open("vdev:net_pcap0,rx_pcap=out,ip=192.0.2.1/24", 1, OWN_PORT);
    cr_assert_eq(port->ops->join(port, group, &port_error), 0);
    port_expect(port, group, "recorded", 8);
    cr_assert_eq(port_count(port, BORA_PORT_RX_OVERSIZE), 1);
    port_close(port);
}

Test(vdev, the_floor_runs_in_every_role)
{
    static const char *const specs[][2] = {
        {"udp:lo", "udp:lo"},
        {"memif:link,role=server,ip=192.0.2.1/24", "memif:link,role=client,ip=192.0.2.2/24"}};
    for (unsigned i = 0; i < 4; i++)
        /* The sender may need to outlast its listener's start, so only the reporter has a duration.
         */
        sandbox_run("timeout 30 %s %s --port %s >/dev/null & trap 'kill $!; wait' EXIT;"
                    "%s %s --port %s --duration 0.2 --json | grep -q '^{\"[a-z]*\": [1-9]'",
                    FLOOR_PROGRAM, i % 2 ? "pub" : "pong", specs[i / 2][0], FLOOR_PROGRAM,
                    i % 2 ? "sub" : "ping", specs[i / 2][1]);
}
