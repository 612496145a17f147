#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <errno.h>
#include <sys/stat.h>

#define SERVER "memif:link,role=server,ip=192.0.2.1/24"
#define CLIENT "memif:link,role=client,ip=192.0.2.2/24"

TestSuite(memif, .init = sandbox_enter, .fini = ports_finish);

static const struct bora_address own = {OWN_IP, OWN_PORT};
static const struct bora_address peer = {PEER_IP, PEER_PORT};
static struct bora_port *server;
static struct bora_port *client;

static void open_both(const char *server_spec, const char *client_spec, unsigned queue_count)
{
    server = port_open(server_spec, queue_count, OWN_PORT);
    client = port_open(client_spec, queue_count, PEER_PORT);
    STEP_UNTIL(server->link_up && client->link_up);
}

static void close_both(void)
{
    port_close(client);
    port_close(server);
}

Test(memif, a_client_waits_for_its_server_and_both_reopen)
{
    client = port_open(CLIENT, 1, PEER_PORT);
    for (unsigned round = 1; round <= 3; round++) {
        STEP_UNTIL(!client->link_up);
        port_send(client, 0, own, "early", 5);
        server = port_open(SERVER, 1, OWN_PORT);
        STEP_UNTIL(client->link_up);
        port_send(client, 0, own, "first", 5);
        port_expect(server, own, "first", 5);
        cr_assert_eq(client->link_ups, round);
        port_send(server, 0, peer, "reply", 5);
        port_expect(client, peer, "reply", 5);
        port_send(server, 0, peer, "last", 4);
        port_close(server);
        port_expect(client, peer, "last", 4);
    }
    cr_assert_geq(port_count(client, BORA_PORT_TX_LINK_DOWN), 3);
    port_close(client);
    sandbox_run("test -z \"$(ls)\"");
}

Test(memif, every_queue_carries_jumbo_frames_and_multicast)
{
    static uint8_t payload[8972];
    struct bora_address group = {GROUP_IP, GROUP_PORT};
    open_both(SERVER ",mtu=9000", CLIENT ",mtu=9000", 3);
    cr_assert_eq(client->max_datagram, sizeof payload);
    cr_assert_eq(server->ops->join(server, group, &port_error), 0);
    unsigned seed = 1;
    for (unsigned queue = 3; queue-- > 0;) {
        random_fill(&seed, payload, sizeof payload);
        port_send(client, queue, own, payload, sizeof payload);
        port_expect(server, own, payload, sizeof payload);
        port_send(client, queue, group, payload, 9);
        port_expect(server, group, payload, 9);
        cr_assert_eq(bora_counter_read(&server->queues[queue]->counters[BORA_PORT_RX_DATAGRAMS]),
                     2);
    }
    close_both();
}

Test(memif, a_full_ring_takes_a_prefix_and_loses_nothing)
{
    open_both(SERVER, CLIENT, 1);
    port_send(client, 0, own, "arp", 3);
    port_expect(server, own, "arp", 3);
    struct bora_queue *queue = client->queues[0];
    uint32_t sent = 0;
    unsigned bursts = 0;
    for (unsigned taken = BORA_BURST; taken == BORA_BURST; bursts++) {
        struct bora_frame frames[BORA_BURST];
        for (uint32_t i = 0, next = sent; i < BORA_BURST; i++) {
            frames[i] = (struct bora_frame){.size = 4, .to = own, .from_port = PEER_PORT};
            cr_assert(queue->ops->reserve(queue, &frames[i]));
            memcpy(frames[i].data, &next, 4);
            if (i == 5)
                frames[i].to.ip = FAR_IP; /* a drop in the middle of the burst */
            else
                next++;
        }
        taken = queue->ops->send(queue, frames, BORA_BURST, bora_now());
        sent += taken - (taken > 5);
        for (unsigned i = taken; i < BORA_BURST; i++)
            queue->ops->discard(queue, &frames[i]);
    }
    cr_assert_geq(port_count(client, BORA_PORT_TX_NO_ROUTE), bursts - 1);
    port_send(client, 0, own, &sent, 4);
    for (uint32_t i = 0; i <= sent; i++)
        port_expect(server, own, &i, 4);
    close_both();
}

Test(memif, held_buffers_starve_nothing)
{
    open_both(SERVER, CLIENT, 1);
    port_check_supply(client, server, 100);
    close_both();
}

static unsigned warnings[2];

static void note_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                         const char *text)
{
    (void)watcher;
    cr_expect(strstr(text, port == server ? "has 2 workers and an MTU of 1500" : "has 1 worker "),
              "%s", text);
    warnings[port == server]++;
}

Test(memif, ends_that_differ_stay_apart_and_both_say_why_once)
{
    server = port_open(SERVER, 2, OWN_PORT);
    client = port_open(CLIENT, 1, PEER_PORT);
    struct bora_port_watcher watcher = {.warn = note_warning};
    server->watcher = client->watcher = &watcher;
    STEP_UNTIL(warnings[0] && warnings[1]);
    for (bora_time until = bora_after(bora_now(), 100000000); bora_before(bora_now(), until);)
        ports_step();
    cr_assert(warnings[0] == 1 && warnings[1] == 1);
    cr_assert_eq(server->link_ups + client->link_ups, 0);
    port_close(client);
    client = port_open(CLIENT, 2, PEER_PORT);
    STEP_UNTIL(server->link_up && client->link_up);
    close_both();
}

Test(memif, the_socket_is_an_ordinary_file_and_nobody_elses_is_taken)
{
    sandbox_run("echo precious > link");
    port_expect_refusal(SERVER, 1, -EEXIST, "not a socket");
    sandbox_run("grep -q precious link; rm link");
    port_expect_refusal("memif:no/link,role=client,ip=192.0.2.1/24", 1, -ENOENT, "directory");
    umask(077);
    open_both(SERVER, CLIENT, 1);
    sandbox_run("test -S link; test -z \"$(find . -perm /077)\"");
    port_expect_refusal(SERVER, 1, -EADDRINUSE, "another server");
    port_send(server, 0, peer, "still", 5);
    port_expect(client, peer, "still", 5);
    close_both();
}
