/* Control changing a port under running workers. A plain program, since Criterion's runner cannot
 * map its memory under ThreadSanitizer. */
#include "pmd/open.h"
#include "tests/unit/pmd/frames.h"
#include "tests/unit/pmd/readings.h"
#include "tests/unit/pmd/sandbox.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVER "memif:link,role=server,ip=192.0.2.1/24"
#define CLIENT "memif:link,role=client,ip=192.0.2.2/24"

/* Sends without pause, and checks what it receives: each datagram names the port it was sent to. */
struct worker {
    struct bora_queue *queue;
    struct bora_address to[2]; /* in turn, each from the UDP port of the same number */
    pthread_t thread;
    atomic_uint received;
};

static atomic_bool stopping;
static struct worker workers[4];
static unsigned worker_count;

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct bora_queue *queue = worker->queue;
    for (unsigned turn = 0; !stopping; turn++) {
        struct bora_address to = worker->to[turn % 2];
        struct bora_frame frame = {.size = 1400, .to = to, .from_port = to.port};
        REQUIRE(queue->ops->reserve(queue, &frame));
        memcpy(frame.data, &to.port, sizeof to.port);
        if (!queue->ops->send(queue, &frame, 1, bora_now()))
            queue->ops->discard(queue, &frame);
        struct bora_datagram burst[BORA_BURST];
        unsigned count = queue->ops->receive(queue, burst, bora_now());
        for (unsigned i = 0; i < count; i++) {
            REQUIRE(!memcmp(burst[i].data, &burst[i].to.port, sizeof to.port));
            REQUIRE(burst[i].from.port == burst[i].to.port);
            bora_buffer_release(burst[i].buffer);
        }
        /* Relaxed, so that the test adds no ordering that would hide a race. */
        atomic_fetch_add_explicit(&worker->received, count, memory_order_relaxed);
        if (turn % 64 == 0)
            sched_yield();
    }
    return NULL;
}

/* Binds PEER_PORT, and has every queue send to it and to `other_port` at `ip`. */
static struct bora_port *start(const char *spec, unsigned queue_count, uint32_t ip,
                               uint16_t other_port)
{
    struct bora_port *port;
    struct bora_error error = {""};
    struct bora_port_config config = {.spec = spec, .queue_count = queue_count};
    require(bora_port_open(&config, &port, &error) == 0, error.text);
    REQUIRE(port->ops->bind(port, PEER_PORT, &error) == 0);
    for (unsigned i = 0; i < queue_count; i++) {
        struct worker *worker = &workers[worker_count++];
        *worker =
            (struct worker){.queue = port->queues[i], .to = {{ip, PEER_PORT}, {ip, other_port}}};
        REQUIRE(pthread_create(&worker->thread, NULL, work, worker) == 0);
    }
    return port;
}

static void stop_workers(void)
{
    stopping = true;
    while (worker_count)
        pthread_join(workers[--worker_count].thread, NULL);
    stopping = false;
}

static void finish(struct bora_port *port)
{
    REQUIRE(!port_count(port, BORA_PORT_RX_ERRORS) && !port_count(port, BORA_PORT_TX_ERRORS));
    REQUIRE(!port_count(port, BORA_PORT_RX_UDP_CHECKSUM));
    port->ops->close(port);
}

static void maintain(struct bora_port *port)
{
    port->ops->maintain(port, bora_now());
    usleep(200);
}

static void await_traffic(struct worker *worker, struct bora_port *a, struct bora_port *b)
{
    unsigned before = atomic_load_explicit(&worker->received, memory_order_relaxed);
    while (atomic_load_explicit(&worker->received, memory_order_relaxed) - before < 200) {
        maintain(a);
        maintain(b);
    }
}

static void churn(struct bora_port *port, struct bora_port *peer)
{
    struct bora_error error;
    for (unsigned i = 0; i < 40; i++) {
        struct bora_address group = {GROUP_IP + i, GROUP_PORT};
        REQUIRE(port->ops->bind(port, OWN_PORT, &error) == 0);
        REQUIRE(port->ops->join(port, group, &error) == 0);
        await_traffic(&workers[0], port, peer);
        port->ops->unbind(port, OWN_PORT);
        port->ops->leave(port, group);
    }
}

static void sockets_come_and_go(void)
{
    struct bora_port *port = start("udp:lo", 2, 0x7f000001, OWN_PORT);
    churn(port, port);
    stop_workers();
    finish(port);
}

static void queues_share_one_stack(void)
{
    struct bora_port *server = start(SERVER, 2, PEER_IP, OWN_PORT);
    struct bora_port *client = start(CLIENT, 2, OWN_IP, PEER_PORT);
    churn(server, client);
    for (unsigned i = 0; i < worker_count; i++)
        await_traffic(&workers[i], server, client);
    stop_workers();
    finish(client);
    finish(server);
}

/* A killed server also leaves stale sockets for the next one. */
static void outlive_peers(const char *spec, char *peer_spec, uint32_t peer_ip)
{
    struct bora_port *port = start(spec, 1, peer_ip, PEER_PORT);
    for (unsigned round = 0; round < 4; round++) {
        pid_t child;
        char *arguments[] = {ECHO_PROGRAM, peer_spec, NULL};
        REQUIRE(posix_spawn(&child, ECHO_PROGRAM, NULL, NULL, arguments, environ) == 0);
        while (!port->link_up)
            maintain(port);
        await_traffic(&workers[0], port, port);
        bool orderly = round % 2;
        kill(child, orderly ? SIGTERM : SIGKILL);
        while (port->link_up)
            maintain(port);
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == (orderly ? 0 : SIGKILL));
    }
    stop_workers();
    REQUIRE(port->link_ups == 4);
    finish(port);
}

int main(void)
{
    sandbox_prepare();
    sandbox_enter();
    sockets_come_and_go();
    queues_share_one_stack();
    outlive_peers(SERVER, CLIENT, PEER_IP);
    outlive_peers(CLIENT, SERVER, OWN_IP);
    sandbox_leave();
    return 0;
}
