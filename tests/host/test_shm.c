#include "pmd/shm/link.h"
#include "pmd/shm/rendezvous.h"
#include "tests/unit/pmd/ports.h"
#include "tests/unit/pmd/random.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

struct end {
    struct bora_port_watcher watcher;
    struct bora_port *port;
    struct bora_address newest;
    unsigned came, went, warnings;
    struct bora_error warning;
};

static struct end a, b, c;
static uint8_t payload[BORA_RING_MAX_DATAGRAM];

static void on_neighbour(struct bora_port_watcher *watcher, const struct bora_port *port,
                         uint32_t ip, bool present)
{
    struct end *end = (struct end *)watcher;
    cr_assert_eq(port->ops->reach(port, ip), BORA_REACH_ON_LINK);
    end->newest = present ? (struct bora_address){ip, OWN_PORT} : end->newest;
    ++*(present ? &end->came : &end->went);
}

static void on_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                       const char *text)
{
    struct end *end = (struct end *)watcher;
    bora_fail(&end->warning, 0, "%s: %s", port->name, text);
    end->warnings++;
}

static void open_end(struct end *end, const char *spec, unsigned queue_count)
{
    *end = (struct end){{on_warning, on_neighbour}, port_open(spec, queue_count, OWN_PORT)};
    bora_port_member(end->port, 0)->watcher = &end->watcher;
}

static void close_end(struct end *end)
{
    if (end->port)
        port_close(end->port);
    end->port = NULL;
}

static void tear_down(void)
{
    close_end(&a);
    close_end(&b);
    close_end(&c);
    sandbox_leave();
}

TestSuite(shm, .init = sandbox_enter, .fini = tear_down);

static void open_pair(const char *spec)
{
    open_end(&a, spec, 2);
    open_end(&b, "shm", 1);
    STEP_UNTIL(a.came && b.came);
}

/* Without stepping anybody. False if the port holds it back. */
static bool offer_frame(struct end *from, struct bora_frame frame, bora_time now)
{
    struct bora_queue *queue = from->port->queues[0];
    frame.from_port = OWN_PORT;
    queue->ops->send(queue, NULL, 0, now);
    if (!queue->ops->reserve(queue, &frame))
        return false;
    memcpy(frame.data, payload, frame.size);
    return queue->ops->send(queue, &frame, 1, now);
}

static bool offer(struct end *from, struct bora_address to, uint32_t size, bora_time now)
{
    return offer_frame(from, (struct bora_frame){.size = size, .to = to}, now);
}

Test(shm, every_size_crosses_and_the_last_outlives_its_sender)
{
    open_pair("shm");
    struct bora_address to = a.newest, group = {GROUP_IP, GROUP_PORT};
    unsigned seed = 1;
    for (uint32_t size = 0; size <= sizeof payload; size += size < 200 ? 1 : 4999) {
        random_fill(&seed, payload, size);
        port_send(a.port, size % 2, to, payload, size);
        port_expect(b.port, to, payload, size);
    }
    port_send(a.port, 0, group, "unheard", 7);
    STEP_UNTIL(port_count(b.port, BORA_PORT_RX_NOT_BOUND));
    cr_assert_eq(b.port->ops->join(b.port, group, &port_error), 0);
    port_send(a.port, 0, group, payload, sizeof payload);
    port_expect(b.port, group, payload, sizeof payload);

    cr_assert(offer(&a, to, 9, BORA_TIME_ZERO));
    close_end(&a);
    for (bora_time now = bora_now(), until = bora_after(now, 1000000000); bora_before(now, until);
         now = bora_after(now, 1000000))
        b.port->ops->maintain(b.port, now);
    cr_assert_eq(b.went, 0, "it is not seen off while its ring is unread");
    struct bora_datagram last = port_receive(b.port);
    cr_assert(last.size == 9 && last.from.ip == b.newest.ip && last.from.port == OWN_PORT);
    STEP_UNTIL(b.went);

    /* The newcomer has the same place, but not the same address. */
    struct bora_address old = b.newest;
    open_end(&c, "shm", 1);
    STEP_UNTIL(b.came == 2);
    port_send(b.port, 0, old, "stale", 5);
    cr_assert(port_count(b.port, BORA_PORT_TX_NO_ROUTE) == 1 && !b.warnings);
}

Test(shm, lower_effort_multicast_arrives_without_a_wake_up)
{
    open_pair("shm");
    struct bora_queue *queue = b.port->queues[0];
    struct bora_frame frame = {.size = 9, .to = {GROUP_IP, GROUP_PORT}};
    cr_assert_eq(b.port->ops->join(b.port, frame.to, &port_error), 0);
    for (int wakes = 0; wakes < 2; wakes++) {
        cr_assert(queue->ops->prepare_sleep(queue));
        frame.dscp = wakes ? 0 : BORA_DSCP_LOWER_EFFORT;
        cr_assert(offer_frame(&a, frame, bora_now()));
        cr_assert_eq(poll(&(struct pollfd){queue->fd, POLLIN}, 1, 0), wakes);
        port_expect(b.port, frame.to, payload, frame.size);
    }
}

static void *sleep_on_futex(void *word)
{
    syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
    return NULL;
}

/* Whether a datagram that is sent at that time leaves the reader's descriptor readable. */
static bool wakes_descriptor(bora_time now)
{
    cr_assert(offer(&a, a.newest, 9, now));
    return poll(&(struct pollfd){b.port->queues[0]->fd, POLLIN}, 1, 0);
}

/* Empties the ring, clears the descriptor, and returns the ring's futex. */
static void *prepare_futex(void)
{
    struct bora_queue *queue = b.port->queues[0];
    struct bora_datagram datagrams[BORA_BURST];
    struct bora_futexes futexes = {0};
    bora_datagrams_release(datagrams, queue->ops->receive(queue, datagrams, bora_now()));
    cr_assert(queue->ops->prepare_sleep(queue) && queue->ops->prepare_futex_sleep(queue, &futexes));
    cr_assert_eq(futexes.count, 1, "only the ring that was read has one");
    return (void *)futexes.words[0];
}

Test(shm, the_descriptor_is_woken_only_if_no_thread_on_the_futex_takes_the_input)
{
    open_pair("shm");
    bora_time now = bora_now();
    cr_assert(wakes_descriptor(now));
    prepare_futex();
    cr_assert(wakes_descriptor(now), "nobody sleeps on the futex");

    prepare_futex();
    b.port->queues[0]->ops->cancel_futex_sleep(b.port->queues[0]);
    cr_assert_not(wakes_descriptor(now));

    void *word = prepare_futex();
    pthread_t sleeper;
    cr_assert_eq(pthread_create(&sleeper, NULL, sleep_on_futex, word), 0);
    while (syscall(SYS_futex, word, FUTEX_CMP_REQUEUE, 0, 1L, word, 0) == 0) /* counts sleepers */
        sched_yield();
    cr_assert_not(wakes_descriptor(now));
    pthread_join(sleeper, NULL);
    cr_assert_not(wakes_descriptor(bora_after(now, BORA_MILLISECOND - 1)));
    cr_assert(wakes_descriptor(bora_after(now, BORA_MILLISECOND)), "the sleeper has read nothing");
}

Test(shm, held_buffers_starve_nothing)
{
    for (uint32_t size = 100; size <= 60000; size *= 600) {
        open_pair("shm");
        b.port->ip = a.newest.ip; /* which is where the check sends to */
        port_check_supply(a.port, b.port, size);
        close_end(&a);
        close_end(&b);
    }
}

Test(shm, a_full_ring_holds_back_only_its_own_senders_and_not_for_long)
{
    open_pair("shm,ring=1");
    struct bora_address stopped = a.newest;
    open_end(&c, "shm", 1);
    STEP_UNTIL(a.came == 2);
    bora_time now = bora_now();
    unsigned taken = 0;
    while (offer(&a, stopped, 60000, now))
        cr_assert_lt(++taken, 20);
    cr_assert(taken >= 15 && !port_count(a.port, BORA_PORT_SHM_RING_FULL));
    cr_assert(offer(&a, a.newest, 60000, now));
    cr_assert(offer(&a, stopped, 60000, bora_after(now, 10000000)));
    cr_assert_eq(port_count(a.port, BORA_PORT_SHM_RING_FULL), 1);
    while (taken--)
        port_expect(b.port, stopped, payload, 60000);
    cr_assert(offer(&a, stopped, 60000, now));
    port_expect(b.port, stopped, payload, 60000);
}

Test(shm, a_message_larger_than_the_ring_waits_longer_and_holds_back_no_other)
{
    open_pair("shm,ring=1");
    struct bora_frame part = {.size = 60000, .to = a.newest, .huge_message = true};
    bora_time now = bora_now();
    for (unsigned taken = 0; offer_frame(&a, part, now); taken++)
        cr_assert_lt(taken, 20);
    cr_assert(offer(&a, a.newest, 100, now));
    cr_assert_not(offer_frame(&a, part, bora_after(now, 99000000)));
    cr_assert_eq(port_count(a.port, BORA_PORT_SHM_RING_FULL), 0);
    cr_assert(offer_frame(&a, part, bora_after(now, 100000000)));
}

Test(shm, light_traffic_touches_no_new_page)
{
    open_pair("shm");
    struct rusage before, after;
    for (unsigned i = 0; i < 20000; i++) {
        if (i == 100)
            getrusage(RUSAGE_THREAD, &before);
        struct bora_datagram burst[BORA_BURST];
        if (!offer(&a, a.newest, 2100, BORA_TIME_ZERO) ||
            b.port->queues[0]->ops->receive(b.port->queues[0], burst, BORA_TIME_ZERO) != 1)
            abort();
        bora_buffer_release(burst->buffer);
    }
    getrusage(RUSAGE_THREAD, &after);
    cr_assert_lt(after.ru_minflt - before.ru_minflt, 40, "a whole ring is a thousand pages");
}

/* Dials the first port by hand, and takes its offer. */
static void dial(struct bora_shm_link *link)
{
    struct bora_rendezvous circle;
    cr_assert_eq(bora_rendezvous_init(&circle, "", "", &port_error), 0);
    cr_assert_eq(
        bora_shm_link_open(link, bora_rendezvous_connect(&circle, "0"), true, NULL, &port_error),
        0);
    STEP_UNTIL(bora_shm_link_read_handshake(link, &port_error) == BORA_SHM_OFFERED);
}

static bool has_hung_up(const struct bora_shm_link *link)
{
    return poll(&(struct pollfd){.fd = link->fd, .events = POLLRDHUP}, 1, 0) == 1;
}

static void link_by_hand(struct bora_shm_link *link, uint64_t instance)
{
    dial(link);
    struct bora_shm_offer own = {.instance = instance, .name = 9, .rings = 1, .chunks = 4};
    cr_assert_eq(bora_shm_link_agree(link, &own, &port_error), BORA_SHM_WAITING);
    STEP_UNTIL(bora_shm_link_read_handshake(link, &port_error) != BORA_SHM_WAITING);
}

Test(shm, a_link_is_used_only_once_it_works_both_ways_and_never_twice)
{
    open_pair("shm");
    struct bora_shm_link half, first, second;
    dial(&half);
    port_send(a.port, 0, (struct bora_address){GROUP_IP, OWN_PORT}, "all", 3);
    cr_assert(a.came == 1 && bora_shm_link_is_drained(&half));
    link_by_hand(&first, 0);
    link_by_hand(&second, 0);
    cr_assert(a.came == 2 && has_hung_up(&second) && !has_hung_up(&first) && !a.warnings);
    bora_shm_link_close(&half);
    bora_shm_link_close(&first);
    bora_shm_link_close(&second);
}

Test(shm, a_corrupt_ring_costs_only_its_own_link)
{
    open_pair("shm");
    for (unsigned round = 1; round <= 2; round++) {
        struct bora_shm_link link;
        link_by_hand(&link, round);
        if (round == 1)
            ((struct bora_ring_record *)link.writers->chunk)->word = BORA_RING_JUMP + 4;
        else
            link.readers->header->finished = 1000;
        while (a.went < round)
            port_send(a.port, 0, a.newest, payload, 9000), ports_step();
        cr_assert(port_count(a.port, BORA_PORT_SHM_CORRUPT) == round && has_hung_up(&link));
        cr_assert(strstr(a.warning.text, "its rings are corrupt"), "%s", a.warning.text);
        bora_shm_link_close(&link);
    }
    port_send(b.port, 0, b.newest, "still", 5);
    port_expect(a.port, b.newest, "still", 5);
}

Test(shm, memory_that_could_fault_is_refused)
{
    struct bora_segment segment;
    int sealed = bora_segment_create(&segment, 1, 4, &port_error);
    int unsealed = memfd_create("unsealed", 0);
    cr_assert_eq(ftruncate(unsealed, (off_t)bora_ring_footprint(4)), 0);
    cr_assert_eq(bora_segment_join(&segment, unsealed, 1, 4, &port_error), -EPROTO);
    cr_assert_eq(bora_segment_join(&segment, open("/dev/zero", O_RDWR), 1, 4, &port_error),
                 -EPROTO);
    cr_assert_eq(bora_segment_join(&segment, sealed, 1, 5, &port_error), -EPROTO);
    cr_assert_eq(bora_segment_join(&segment, sealed, 2, 4, &port_error), -EPROTO);
    cr_assert_eq(bora_segment_join(&segment, sealed, 1, 4, &port_error), 0);
}

Test(shm, a_shortage_of_descriptors_is_reported_and_got_over)
{
    open_end(&a, "shm", 1);
    STEP_UNTIL(a.port->link_up);
    open_end(&b, "shm", 1);
    b.port->ops->maintain(b.port, bora_now());
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    ports_step();
    setrlimit(RLIMIT_NOFILE, &limit);
    cr_assert(strstr(a.warning.text, "Too many open files"), "%s", a.warning.text);
    STEP_UNTIL(a.came && b.came);
}

/* The socket's name says which user it is for, but anybody can take or dial it. */
Test(shm, another_users_process_is_refused_at_both_ends)
{
    struct bora_rendezvous own, other;
    cr_assert_eq(bora_rendezvous_init(&own, "", "", &port_error), 0);
    for (int by_group = 0; by_group < 2; by_group++) {
        other = own;
        other.by_group = by_group;
        other.id = 54321;
        int listener = bora_rendezvous_listen(&own, "name");
        cr_assert_eq(bora_rendezvous_connect(&other, "name"), -ECONNREFUSED);
        cr_assert_eq(bora_rendezvous_accept(&other, listener), -ECONNREFUSED);
        cr_assert(bora_rendezvous_connect(&own, "name") >= 0 &&
                  bora_rendezvous_accept(&own, listener) >= 0);
        close(listener);
    }
}

Test(shm, a_full_member_holds_up_no_other_and_loses_nothing)
{
    open_pair("memif:link,role=client,ip=192.0.2.2/24+shm");
    struct bora_port *far = port_open("memif:link,role=server,ip=192.0.2.1/24", 2, OWN_PORT);
    struct bora_address to_far = {OWN_IP, OWN_PORT, 1};
    STEP_UNTIL(far->link_up && a.port->members[1]->link_up);
    port_send(a.port, 0, to_far, "arp", 3);
    port_expect(far, to_far, "arp", 3);
    uint32_t sent = 0;
    for (bora_time now = bora_now(); offer(&a, to_far, 4, now);)
        sent++, memcpy(payload, &sent, sizeof sent);
    cr_assert(offer(&a, a.newest, 100, bora_now()));
    struct bora_datagram burst[BORA_BURST];
    cr_assert_eq(b.port->queues[0]->ops->receive(b.port->queues[0], burst, BORA_TIME_ZERO), 1);
    cr_assert_gt(far->queues[0]->ops->receive(far->queues[0], burst, bora_now()), 0);
    for (uint32_t last = 0; last != sent - 1;)
        memcpy(&last, port_receive(far).data, sizeof last);
    cr_assert_eq(port_count(far, BORA_PORT_RX_DATAGRAMS), 1 + sent);
    close_end(&a);
    port_close(far);
}
