/* Bora as a guest in a process that also has Cyclone DDS, and perhaps DPDK of its own.
 * Usage: guest [--own-eal] */
#include <errno.h>
#include <rte_eal.h>
#include <rte_malloc.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "keys.h"
#include "tests/types/support/cyclone_peer.h"
#include "tests/types/support/require.h"
#include "tests/unit/pmd/sandbox.h"

#define MUST(call) BORA_REQUIRE((call) >= 0, bora_last_error())
#define KERNEL_PORT "udp:far"
#define DPDK_PORT "vdev:net_af_packet0,iface=near,ip=192.0.2.1/24"

extern const dds_topic_descriptor_t keys_Final_desc;

struct surroundings {
    cpu_set_t cpus;
    sigset_t blocked;
    void (*handlers[32])(int);
};

static struct surroundings look_around(void)
{
    struct surroundings seen;
    memset(&seen, 0, sizeof seen);
    REQUIRE(sched_getaffinity(0, sizeof seen.cpus, &seen.cpus) == 0);
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &seen.blocked) == 0);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        REQUIRE(sigaction(number, NULL, &action) == 0);
        seen.handlers[number] = action.sa_handler;
    }
    return seen;
}

static void expect_unchanged(const struct surroundings *before)
{
    struct surroundings now = look_around();
    REQUIRE(CPU_EQUAL(&now.cpus, &before->cpus));
    for (int number = 1; number < 32; number++)
        REQUIRE(now.handlers[number] == before->handlers[number] &&
                sigismember(&now.blocked, number) == sigismember(&before->blocked, number));
}

static void exchange(struct bora_test_node node, dds_entity_t peer)
{
    bora_qos qos = bora_test_qos(BORA_XCDR1);
    bora_writer *writer = bora_test_writer(node, "Out", &keys_Final_type, qos);
    bora_reader *reader = bora_test_reader(node, "In", &keys_Final_type, qos);
    dds_entity_t their_reader = bora_cyclone_reader(peer, "Out", &keys_Final_desc, qos);
    dds_entity_t their_writer = bora_cyclone_writer(peer, "In", &keys_Final_desc, qos);
    bora_cyclone_meet_writer(their_reader, writer);
    bora_cyclone_meet_reader(their_writer, reader);

    keys_Final there = {0}, back = {0};
    MUST(keys_Final_write(writer, &(keys_Final){.value = 42}));
    bora_cyclone_take(their_reader, &there);
    REQUIRE(dds_write(their_writer, &there) == 0);
    bora_test_take(reader, &back);
    REQUIRE(back.value == 42);
    REQUIRE(dds_delete(their_reader) == 0 && dds_delete(their_writer) == 0);
}

static void visit(const char *port, bool attach, dds_entity_t peer)
{
    struct surroundings before = look_around();
    struct bora_test_node node;
    MUST(
        bora_engine_open(&(bora_engine_options){.port = port, .attach_eal = attach}, &node.engine));
    MUST(bora_participant_create(node.engine, 0, NULL, &node.participant));
    exchange(node, peer);
    expect_unchanged(&before);
    MUST(bora_engine_close(node.engine));
    expect_unchanged(&before);
}

static void start_own_eal(void)
{
    char *arguments[] = {"guest",    "--no-huge",      "-m", "64", "--no-shconf",
                         "--no-pci", "--no-telemetry", NULL};
    REQUIRE(rte_eal_init((int)(sizeof arguments / sizeof *arguments) - 1, arguments) >= 0);
    bora_engine *engine;
    REQUIRE(bora_engine_open(&(bora_engine_options){.port = DPDK_PORT}, &engine) == -EALREADY);
}

int main(int argc, char **argv)
{
    bool own_eal = argc > 1 && strcmp(argv[1], "--own-eal") == 0;
    sandbox_prepare();
    sandbox_enter();
    sandbox_run("ip link add near up type veth peer name far; ip link set far up;"
                "ethtool -K far tx off >/dev/null; ip address add 192.0.2.2/24 dev far;"
                "ip route add 224.0.0.0/4 dev far;"
                "until ip link show far | grep -q 'state UP'; do sleep 0.01; done");
    REQUIRE(dds_create_domain(0, "<General><Interfaces><NetworkInterface name='far'/></Interfaces>"
                                 "</General>") > 0);
    dds_entity_t peer = dds_create_participant(0, NULL, NULL);
    if (own_eal)
        start_own_eal();

    for (int round = 0; round < 2; round++) {
        visit(DPDK_PORT, own_eal, peer);
        visit(KERNEL_PORT, false, peer);
    }

    if (own_eal) { /* it is still the application's to use and to end */
        void *memory = rte_malloc(NULL, 64, 0);
        REQUIRE(memory);
        rte_free(memory);
        REQUIRE(rte_eal_cleanup() == 0);
    }
    bora_cyclone_leave();
    sandbox_leave();
    return EXIT_SUCCESS;
}
