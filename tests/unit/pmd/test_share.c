/* An owner on memif, the far end of that link, and guests, all in the test's process. */
#include "pmd/share/connection.h"
#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define OWNER "memif:link,role=server,ip=192.0.2.1/24,share=robot,ring=1,speed=100"
#define FAR "memif:link,role=client,ip=192.0.2.2/24"
#define GUEST "via:robot,wait=30"
#define HASTY_GUEST "via:robot,wait=0"
#define FIRST_PORT 7420
#define SECOND_PORT 7422
#define ROGUE_PORT 7424

static const struct bora_address to_owner = {OWN_IP, OWN_PORT}, to_far = {PEER_IP, PEER_PORT},
                                 to_first = {OWN_IP, FIRST_PORT}, to_second = {OWN_IP, SECOND_PORT},
                                 group = {GROUP_IP, GROUP_PORT};
static struct bora_port *owner, *far, *first, *second;
static char warning[sizeof port_error.text];
static atomic_bool attending;

static void on_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                       const char *text)
{
    (void)watcher, (void)port;
    snprintf(warning, sizeof warning, "%s", text);
}

static struct bora_port_watcher watcher = {.warn = on_warning};

static void *attend(void *unused)
{
    (void)unused;
    for (; attending; usleep(50))
        owner->ops->maintain(owner, bora_now());
    return NULL;
}

/* For a guest's calls that wait for the owner. */
#define ATTENDED(statement)                                           \
    do {                                                              \
        pthread_t thread;                                             \
        attending = true;                                             \
        cr_assert_eq(pthread_create(&thread, NULL, attend, NULL), 0); \
        statement;                                                    \
        attending = false;                                            \
        pthread_join(thread, NULL);                                   \
    } while (0)

static int bind_to(struct bora_port *port, uint16_t udp_port)
{
    return port->ops->bind(port, udp_port, &port_error);
}

static int join(struct bora_port *port, struct bora_address address)
{
    return port->ops->join(port, address, &port_error);
}

static void open_all(unsigned queue_count)
{
    owner = port_open(OWNER, queue_count, OWN_PORT);
    far = port_open(FAR, queue_count, PEER_PORT);
    ATTENDED(first = port_open(GUEST, queue_count, FIRST_PORT);
             second = port_open(GUEST, 1, SECOND_PORT));
    owner->watcher = first->watcher = &watcher;
    STEP_UNTIL(first->link_up && second->link_up && far->link_up);
}

static void exchange(struct bora_port *from, struct bora_port *to, struct bora_address address)
{
    port_send(from, 0, address, "hello", 5);
    port_expect(to, address, "hello", 5);
}

TestSuite(share, .init = sandbox_enter, .fini = ports_finish);

/* Whatever came twice, or to the wrong port, would be found in place of a later datagram. */
Test(share, everybody_hears_everybody_else_once)
{
    open_all(2);
    struct bora_port *ports[] = {owner, far, first, second};
    const struct bora_address addresses[] = {to_owner, to_far, to_first, to_second};
    ATTENDED(cr_assert(join(first, group) == 0 && join(second, group) == 0));
    cr_assert(join(owner, group) == 0 && join(far, group) == 0);
    cr_assert(first->ip == OWN_IP && first->max_datagram == 1472 &&
              first->bits_per_second == 100000000);
    cr_assert(first->ops->reach(first, PEER_IP) == BORA_REACH_ON_LINK &&
              first->ops->reach(first, FAR_IP) == BORA_REACH_NONE);

    uint8_t payload[1472];
    for (unsigned seed = 1, i = 0; i < 3000; i++) {
        unsigned from = random_below(&seed, 4), to = random_below(&seed, 4);
        uint32_t size = random_below(&seed, sizeof payload + 1);
        random_fill(&seed, payload, size);
        struct bora_address address = from == to ? group : addresses[to];
        port_send(ports[from], i % ports[from]->queue_count, address, payload, size);
        for (unsigned j = 0; j < 4; j++) {
            if (from == to ? j == from : j != to)
                continue;
            struct bora_datagram got = port_receive(ports[j]);
            if (got.size != size || memcmp(got.data, payload, size) != 0 ||
                got.to.ip != address.ip || got.from.ip != addresses[from].ip ||
                got.from.port != addresses[from].port)
                cr_assert_fail("datagram %u, at %u", i, j);
            bora_buffer_release(got.buffer);
        }
    }

    first->ops->leave(first, group);
    owner->ops->leave(owner, group);
    exchange(far, second, group);
    exchange(far, first, to_first);
    exchange(far, owner, to_owner);
    port_check_supply(far, first, 1000);
}

Test(share, a_guests_dscp_reaches_the_wire)
{
    open_all(1);
    struct bora_queue *queue = first->queues[0];
    struct bora_frame frame = {.size = 8, .to = to_far, .from_port = FIRST_PORT, .dscp = 46};
    cr_assert(queue->ops->reserve(queue, &frame) && queue->ops->send(queue, &frame, 1, bora_now()));
    const uint8_t *ip = port_receive(far).data - BORA_UDP_SIZE - BORA_IP_SIZE; /* in its frame */
    cr_assert_eq(ip[BORA_IP_DSCP], 46 << 2);
}

Test(share, udp_ports_are_exclusive_and_guests_have_limits)
{
    port_expect_refusal(HASTY_GUEST, 1, -ECONNREFUSED, "share=robot");
    open_all(1);
    port_expect_refusal(HASTY_GUEST, 1, -ETIMEDOUT, "does not answer");
    cr_assert(bind_to(owner, FIRST_PORT) == -EADDRINUSE &&
              bind_to(first, OWN_PORT) == -EADDRINUSE &&
              bind_to(first, SECOND_PORT) == -EADDRINUSE);
    cr_assert(bind_to(first, 53) == -EACCES && strstr(port_error.text, "under 1024"));

    struct bora_address next = group;
    ATTENDED(while (join(first, next) == 0) next.ip++);
    cr_assert(next.ip - group.ip == BORA_SHARE_GUEST_MOST && strstr(port_error.text, "256 groups"));
    ATTENDED(cr_assert(join(first, group) == 0 && join(second, next) == 0));
    first->ops->leave(first, group);
    exchange(far, first, group);

    /* What it sent last still goes out, and then all that it had is free. */
    port_send(first, 0, to_far, "goodbye", 7);
    first->ops->unbind(first, FIRST_PORT);
    port_close(first);
    port_expect(far, to_far, "goodbye", 7);
    STEP_UNTIL(bind_to(owner, FIRST_PORT) == 0);
    port_send(far, 0, group, "late", 4);
    STEP_UNTIL(port_count(owner, BORA_PORT_RX_NOT_JOINED));
}

Test(share, a_stopped_guest_loses_only_its_own_datagrams)
{
    static const uint8_t payload[1400];
    open_all(1);
    ATTENDED(cr_assert(join(first, group) == 0 && join(second, group) == 0));
    port_pause(first, true);
    unsigned sent = 0;
    for (; port_count(owner, BORA_PORT_SHARE_GUEST_FULL) < 100; sent++) {
        port_send(far, 0, group, payload, sizeof payload);
        port_expect(second, group, payload, sizeof payload);
    }
    port_pause(first, false);
    for (unsigned i = 100; i < sent; i++)
        port_expect(first, group, payload, sizeof payload);
    exchange(far, first, to_first);
}

Test(share, a_full_wire_holds_guests_back_and_in_the_end_lets_them_reach_each_other)
{
    open_all(1);
    exchange(first, far, to_far);
    port_pause(far, true);
    struct bora_queue *queue = first->queues[0];
    uint32_t sent = 0;
    /* Time stands still, so that the owner's frames do not time out. */
    for (bora_time now = bora_now();; sent++) {
        struct bora_frame frame = {.size = 1400, .to = to_far, .from_port = FIRST_PORT};
        cr_assert(queue->ops->reserve(queue, &frame));
        memcpy(frame.data, &sent, sizeof sent);
        if (!queue->ops->send(queue, &frame, 1, now)) {
            queue->ops->discard(queue, &frame);
            break;
        }
        owner->queues[0]->ops->receive(owner->queues[0], (struct bora_datagram[BORA_BURST]){0},
                                       now);
    }
    cr_assert_eq(port_count(owner, BORA_PORT_TX_BACKLOG_FULL), 0);
    exchange(first, second, to_second);
    uint64_t dropped = port_count(owner, BORA_PORT_TX_BACKLOG_FULL);
    cr_assert(dropped > 0 && dropped < sent);
    port_pause(far, false);
    for (uint32_t i = 0; i < sent - dropped; i++) {
        struct bora_datagram datagram = port_receive(far);
        cr_assert_arr_eq(datagram.data, &i, sizeof i);
        bora_buffer_release(datagram.buffer);
    }
    exchange(first, far, to_far);
}

static bool is_woken(const struct bora_port *port)
{
    return poll(&(struct pollfd){port->queues[0]->fd, POLLIN, 0}, 1, 0) > 0;
}

Test(share, sleepers_are_woken_in_both_directions)
{
    open_all(1);
    struct bora_port *ports[] = {owner, first};
    for (unsigned i = 0; i < 6; i++) {
        struct bora_port *sleeper = ports[i % 2];
        struct bora_address to = sleeper == owner ? to_owner : to_first;
        cr_assert(sleeper->queues[0]->ops->prepare_sleep(sleeper->queues[0]) && !is_woken(sleeper));
        port_send(ports[!(i % 2)], 0, to, "wake", 4);
        cr_assert(is_woken(sleeper) && !sleeper->queues[0]->ops->prepare_sleep(sleeper->queues[0]));
        port_expect(sleeper, to, "wake", 4);
    }
}

Test(share, guests_keep_what_they_have_across_owners)
{
    open_all(1);
    ATTENDED(cr_assert_eq(join(first, group), 0));
    port_send(owner, 0, to_first, "goodbye", 7);
    port_close(owner);
    port_expect(first, to_first, "goodbye", 7);
    STEP_UNTIL(!first->link_up && !second->link_up);
    cr_assert(strstr(warning, "owner has gone"));
    port_send(first, 0, to_far, "lost", 4);
    cr_assert_eq(port_count(first, BORA_PORT_TX_LINK_DOWN), 1);
    struct bora_address bound_meanwhile = {OWN_IP, ROGUE_PORT};
    cr_assert(bind_to(second, ROGUE_PORT) == 0 && bind_to(second, FIRST_PORT) == -EADDRINUSE);

    owner = port_open("vdev:net_ring0,ip=192.0.2.9/24,share=robot", 1, OWN_PORT);
    STEP_UNTIL(first->link_up && second->link_up);
    cr_assert(first->ip == OWN_IP + 8 && second->ip == OWN_IP + 8);
    port_close(owner);
    STEP_UNTIL(!first->link_up && !second->link_up);

    owner = port_open(OWNER, 1, OWN_PORT);
    cr_assert_eq(bind_to(owner, FIRST_PORT), -EADDRINUSE);
    STEP_UNTIL(first->link_up && second->link_up && far->link_up);
    cr_assert(first->link_ups == 3 && first->ip == OWN_IP);
    exchange(far, first, group);
    exchange(far, second, bound_meanwhile);
    exchange(first, far, to_far);

    port_close(far);
    STEP_UNTIL(!first->link_up);
}

/* A guest that keeps to no rules. */

static struct bora_connection rogue;

static int ask(struct bora_share_request request)
{
    struct bora_share_status status = {0};
    bora_connection_send(&rogue, request);
    STEP_UNTIL(bora_connection_receive(&rogue, &status) > 0 && status.is_answer);
    return status.result;
}

static void attach_rogue(void)
{
    rogue = (struct bora_connection){.share = "robot", .queue_count = 1, .fd = epoll_create1(0)};
    cr_assert_eq(bora_rendezvous_init_open(&rogue.rendezvous, BORA_SHARE_PURPOSE, "", &port_error),
                 0);
    while (!rogue.up) {
        cr_assert_eq(bora_connection_proceed(&rogue, &port_error), 0, "%s", port_error.text);
        ports_step();
    }
    cr_assert_eq(ask((struct bora_share_request){0, ROGUE_PORT, true}), 0);
}

static void expect_rogue_thrown_out(void)
{
    STEP_UNTIL(bora_connection_receive(&rogue, &(struct bora_share_status){0}) < 0);
    bora_connection_close(&rogue);
    close(rogue.fd);
    exchange(first, far, to_far);
    exchange(far, first, to_first);
}

static void forge(struct bora_address from, const void *payload, uint32_t size)
{
    cr_assert(bora_ring_put(rogue.link.writers, from, to_far, payload, size, BORA_TIME_ZERO));
}

Test(share, a_guest_cannot_use_or_give_up_what_is_anothers)
{
    static const uint8_t large[2000];
    open_all(1);
    ATTENDED(cr_assert_eq(join(first, group), 0));
    attach_rogue();
    cr_assert_eq(ask((struct bora_share_request){0, FIRST_PORT, true}), -EADDRINUSE);
    cr_assert_eq(ask((struct bora_share_request){PEER_IP, GROUP_PORT, true}), -EINVAL);
    cr_assert_eq(ask((struct bora_share_request){0, 53, true}), -EACCES);
    uint16_t taken = 1;
    while (ask((struct bora_share_request){0, ROGUE_PORT + taken, true}) == 0)
        taken++;
    cr_assert_eq(taken, BORA_SHARE_GUEST_MOST);
    ask((struct bora_share_request){0, FIRST_PORT, false});
    ask((struct bora_share_request){0, OWN_PORT, false});
    ask((struct bora_share_request){GROUP_IP, GROUP_PORT, false});
    exchange(far, first, group);
    exchange(far, owner, to_owner);

    forge(to_first, "forged", 6);
    forge(to_owner, "forged", 6);
    forge((struct bora_address){.port = ROGUE_PORT}, large, sizeof large);
    forge((struct bora_address){FAR_IP, ROGUE_PORT}, "own", 3);
    struct bora_datagram datagram = port_receive(far);
    cr_assert(datagram.size == 3 && datagram.from.ip == OWN_IP);
    cr_assert(port_count(owner, BORA_PORT_TX_NOT_BOUND) == 2 &&
              port_count(owner, BORA_PORT_TX_OVERSIZE) == 1);

    cr_assert_eq(send(rogue.requests, large, sizeof large, 0), sizeof large);
    expect_rogue_thrown_out();
}

Test(share, a_guest_that_scribbles_on_its_rings_is_thrown_out)
{
    static const uint8_t payload[1400];
    open_all(1);
    for (unsigned seed = 1, round = 1; round <= 12; round++) {
        attach_rogue();
        struct bora_segment *segment = round % 2 ? &rogue.link.out : &rogue.link.in;
        random_fill(&seed, segment->memory, bora_ring_footprint(1));
        for (unsigned i = 0; i < 10; i++)
            port_send(far, 0, (struct bora_address){OWN_IP, ROGUE_PORT}, payload, sizeof payload);
        expect_rogue_thrown_out();
        cr_assert(port_count(owner, BORA_PORT_SHM_CORRUPT) == round && strstr(warning, "corrupt"));
    }
}

Test(share, callers_that_say_nothing_lose_their_places)
{
    open_all(1);
    struct bora_rendezvous rendezvous;
    cr_assert_eq(bora_rendezvous_init_open(&rendezvous, BORA_SHARE_PURPOSE, "", &port_error), 0);
    for (unsigned i = 2; i < 63; i++)
        cr_assert_geq(bora_rendezvous_connect(&rendezvous, "robot"), 0);
    ATTENDED(port_expect_refusal(GUEST, 1, -EUSERS, "as many guests"));
    owner->ops->maintain(owner, bora_after(bora_now(), 5 * BORA_SECOND));
    ATTENDED(port_close(port_open(GUEST, 1, ROGUE_PORT)));
    exchange(first, second, to_second);
}
