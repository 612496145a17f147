/* `spray WORKERS`: two engines exchange reliable streams through a switch that puts every frame on
 * a queue chosen at random, after cutting some into IP fragments. `spray wakeup` races the wake-up
 * that queues give each other. Worth most under ThreadSanitizer. */
#include "engine/base/util.h"
#include "pmd/dpdk/device.h"
#include "pmd/net/checksum.h"
#include "pmd/open.h"
#include "pmd/os/wakeup.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/readings.h"
#include "tests/unit/pmd/sandbox.h"

#include <poll.h>
#include <pthread.h>
#include <rte_ethdev.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define PATIENCE BORA_SECONDS(50)
#define STREAM_LENGTH 1500
#define MOST_WORKERS 4
#define WAKEUPS 20000

static unsigned workers;
static _Atomic bool finished;

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

/* ---- The switch ---- */

static struct bora_device sides[2];
static uint64_t seed = 1;

/* A full queue loses the frame, as a switch would. */
static void put(struct bora_device *side, const uint8_t *frame, uint32_t size)
{
    uint16_t queue = (uint16_t)(bora_random(&seed) % workers);
    struct rte_mbuf *mbuf = rte_pktmbuf_alloc(side->queues[queue].pool);
    CHECK(mbuf);
    memcpy(rte_pktmbuf_mtod(mbuf, void *), frame, size);
    mbuf->pkt_len = mbuf->data_len = (uint16_t)size;
    if (!bora_device_link_up(side) || !rte_eth_tx_burst(side->id, queue, &mbuf, 1))
        rte_pktmbuf_free(mbuf);
}

static void put_fragment(struct bora_device *side, const uint8_t *frame, uint16_t id,
                         uint32_t offset, uint32_t size, bool more)
{
    uint8_t piece[2048], *ip = piece + BORA_ETH_SIZE;
    memcpy(piece, frame, BORA_ETH_SIZE + BORA_IP_SIZE);
    memcpy(ip + BORA_IP_SIZE, frame + BORA_ETH_SIZE + BORA_IP_SIZE + offset, size);
    bora_net_put16(ip + BORA_IP_LENGTH, BORA_IP_SIZE + size);
    bora_net_put16(ip + BORA_IP_ID, id);
    bora_net_put16(ip + BORA_IP_FRAGMENT, offset / 8 | (more ? BORA_IP_MORE_FRAGMENTS : 0));
    bora_net_put16(ip + BORA_IP_CHECKSUM, 0);
    bora_net_put16(ip + BORA_IP_CHECKSUM,
                   bora_checksum_finish(bora_checksum_sum(ip, BORA_IP_SIZE)));
    put(side, piece, BORA_ETH_SIZE + BORA_IP_SIZE + size);
}

static void forward(struct bora_device *side, const uint8_t *frame, uint32_t size)
{
    static uint16_t id;
    const uint32_t cut = 512;
    if (size < 2 * cut || bora_random(&seed) % 8) {
        put(side, frame, size);
        return;
    }
    put_fragment(side, frame, ++id, 0, cut, true);
    put_fragment(side, frame, id, cut, size - BORA_ETH_SIZE - BORA_IP_SIZE - cut, false);
}

static unsigned drain(unsigned from, uint16_t queue)
{
    struct rte_mbuf *mbufs[BORA_BURST];
    unsigned count = bora_device_link_up(&sides[from])
                         ? rte_eth_rx_burst(sides[from].id, queue, mbufs, BORA_BURST)
                         : 0;
    for (unsigned i = 0; i < count; i++) {
        bool tagged = rte_vlan_strip(mbufs[i]) == 0;
        CHECK(tagged == (from == 1));
        forward(&sides[!from], rte_pktmbuf_mtod(mbufs[i], uint8_t *), mbufs[i]->data_len);
    }
    rte_pktmbuf_free_bulk(mbufs, count);
    return count;
}

static void *run_switch(void *unused)
{
    bora_time due[2] = {0};
    while (!finished) {
        unsigned moved = 0;
        for (unsigned side = 0; side < 2; side++) {
            if (bora_reached(bora_now(), due[side]))
                due[side] = bora_device_maintain(&sides[side], bora_now());
            for (uint16_t queue = 0; queue < (uint16_t)workers; queue++)
                moved += drain(side, queue);
        }
        if (!moved)
            usleep(100);
    }
    return unused;
}

/* ---- The engines. Each worker of each has one stream out and one in ---- */

static struct node {
    bora_engine *engine;
    bora_writer *writers[MOST_WORKERS];
    bora_reader *readers[MOST_WORKERS];
} nodes[2];

static bora_topic *topic_at_home(bora_participant *participant, unsigned sender, unsigned stream,
                                 unsigned home)
{
    char name[32];
    bora_topic *topic;
    snprintf(name, sizeof name, "from %u/%u", sender, stream);
    MUST(bora_topic_create(participant, name, &Probe_type,
                           &(bora_topic_options){.home_worker = home}, &topic));
    return topic;
}

/* The second node tags its frames, and the switch takes the tags off. */
static void open_node(unsigned index)
{
    struct node *node = &nodes[index];
    char text[100];
    struct bora_spec spec;
    struct bora_error error;
    snprintf(text, sizeof text, "memif:link%u,role=server,ip=192.0.2.%u/24%s", index, index + 1,
             index ? ",vlan=0" : "");
    MUST(bora_engine_open(&(bora_engine_options){.port = text, .worker_count = workers},
                          &node->engine));
    snprintf(text, sizeof text, "memif:link%u,role=client,ip=192.0.2.9/24", index);
    CHECK(bora_spec_parse(text, &spec, &error) == 0 &&
              bora_device_open(&sides[index], &spec,
                               &(struct bora_port_config){.queue_count = workers}, &error) == 0,
          "%s", error.text);

    bora_participant *participant;
    MUST(bora_participant_create(node->engine, 0, NULL, &participant));
    bora_qos patient = RELIABLE;
    patient.max_blocking_time = PATIENCE;
    for (unsigned i = 0; i < workers; i++) {
        node->writers[i] = make_writer(topic_at_home(participant, index, i, i), patient);
        node->readers[i] =
            make_reader(topic_at_home(participant, !index, i, (i + 1) % workers), RELIABLE);
    }
}

static void *write_streams(void *argument)
{
    const struct node *node = argument;
    for (unsigned i = 0; i < workers; i++)
        MUST(bora_writer_wait_matched(node->writers[i], 1, PATIENCE));
    for (uint32_t number = 0; number < STREAM_LENGTH; number++)
        for (unsigned i = 0; i < workers; i++)
            MUST(probe_write(node->writers[i], i, number,
                             number % 500 == 1 ? 100000 : number % 7 * 200));
    return NULL;
}

static void expect_counted(const struct node *node, const char *name, uint64_t least)
{
    uint64_t value;
    MUST(bora_engine_counter(node->engine, name, &value));
    CHECK(value >= least, "%s is %lu", name, value);
}

static void spray(void)
{
    open_node(0);
    open_node(1);
    pthread_t threads[] = {start(run_switch, NULL), start(write_streams, &nodes[0]),
                           start(write_streams, &nodes[1])};
    for (struct node *node = nodes; node < nodes + 2; node++) {
        for (unsigned i = 0; i < workers; i++)
            for (uint32_t next = 0; probe_take_in_order(node->readers[i], &next) < STREAM_LENGTH;)
                MUST(bora_reader_wait(node->readers[i], PATIENCE));
        expect_counted(node, "worker.handed_over", STREAM_LENGTH * (workers - 1) / 2);
        expect_counted(node, "port.rx_reassembled", 10);
    }
    pthread_join(threads[1], NULL);
    pthread_join(threads[2], NULL);
    MUST(bora_engine_close(nodes[0].engine));
    MUST(bora_engine_close(nodes[1].engine));
    finished = true;
    pthread_join(threads[0], NULL);
    bora_device_close(&sides[0]);
    bora_device_close(&sides[1]);
}

/* ---- Two threads take turns, and would both sleep for good if a wake-up were lost ---- */

static struct bora_wakeup wakeups[2];
static _Atomic unsigned turn;

static void *take_turns(void *argument)
{
    struct bora_wakeup *own = argument;
    unsigned index = (unsigned)(own - wakeups);
    for (unsigned mine = index; mine < WAKEUPS; mine += 2) {
        for (bora_wakeup_arm(own); atomic_load_explicit(&turn, memory_order_acquire) != mine;
             bora_wakeup_arm(own))
            CHECK(poll(&(struct pollfd){.fd = own->fd, .events = POLLIN}, 1, 50000) == 1);
        atomic_store_explicit(&turn, mine + 1, memory_order_release);
        bora_wakeup_signal(&wakeups[!index]);
    }
    return NULL;
}

static void race_wakeups(void)
{
    int silent = eventfd(0, EFD_CLOEXEC);
    struct bora_error error;
    CHECK(bora_wakeup_open(&wakeups[0], silent, &error) == 0 &&
          bora_wakeup_open(&wakeups[1], silent, &error) == 0);
    pthread_t other = start(take_turns, &wakeups[1]);
    take_turns(&wakeups[0]);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "usage: spray 2|4|wakeup");
    sandbox_prepare();
    sandbox_enter();
    workers = (unsigned)strtoul(argv[1], NULL, 10);
    CHECK(workers <= MOST_WORKERS);
    if (workers)
        spray();
    else
        race_wakeups();
    sandbox_leave();
    return EXIT_SUCCESS;
}
