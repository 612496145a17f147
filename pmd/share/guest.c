#include "pmd/share/guest.h"

#include "pmd/os/fd.h"
#include "pmd/os/memory.h"
#include "pmd/share/connection.h"
#include "pmd/share/guest_bindings.h"
#include "pmd/share/guest_queue.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

#define RECONNECT_DELAY (50 * BORA_MILLISECOND)
#define ANSWER_LIMIT BORA_SECOND
#define MAINTAIN_PERIOD \
    (250 * BORA_MILLISECOND) /* also how soon whatever was refused is tried again */
#define MESSAGES_PER_CALL 64

/* After a hang-up: how often the rings are checked, and how long they may take to be read. */
#define DRAIN_CHECK BORA_MILLISECOND
#define DRAIN_LIMIT (200 * BORA_MILLISECOND)

struct guest_port {
    struct bora_port base;
    struct bora_connection connection;
    struct bora_guest_bindings bindings;
    struct bora_share_status status; /* the present owner's last */
    uint32_t owner_link_ups;         /* as last passed on; 0 for a new owner */
    bool live;                       /* the queues have the link */
    bool unresponsive;               /* an answer is overdue, so no other is waited for */
    uint8_t multicast_ttl;           /* as asked for here, or 0 */
    bora_time retry_at;
    bora_time drain_limit; /* 0 until the owner has gone */
    struct bora_error last_warning;
    alignas(64) struct bora_guest_shared shared;
    struct bora_guest_queue queues[BORA_MAX_QUEUES];
};

static void await_owner(const struct guest_port *port, bora_duration limit)
{
    struct timespec timeout = bora_timespec(limit);
    ppoll(&(struct pollfd){.fd = port->connection.fd, .events = POLLIN}, 1, &timeout, NULL);
}

/* Takes in the owner's status messages, and makes the next request. Negative if the owner has gone.
 */
static int exchange_messages(struct guest_port *port)
{
    struct bora_share_status status;
    struct bora_share_request request;
    int heard = port->connection.up;
    for (unsigned i = 0; heard > 0 && i < MESSAGES_PER_CALL; i++) {
        if ((heard = bora_connection_receive(&port->connection, &status)) > 0) {
            port->status = status;
            port->unresponsive = false;
            if (status.is_answer)
                bora_guest_bindings_answer(&port->bindings, MIN(status.result, 0));
        }
        if (heard >= 0 && bora_guest_bindings_next(&port->bindings, &request))
            bora_connection_send(&port->connection, request);
    }
    return heard;
}

static int explain_refusal(const struct guest_port *port, const struct bora_guest_binding *binding,
                           struct bora_error *error)
{
    int refusal = binding->refusal;
    const char *cause = refusal == -EACCES   ? "guests get none under 1024"
                        : refusal == -EDQUOT ? "a guest gets 256 UDP ports and 256 groups at most"
                        : refusal == -ENOSPC ? "it has joined as many groups as it can"
                                             : strerror(-refusal);
    uint32_t ip = binding->address.ip ? binding->address.ip : port->base.ip;
    return bora_fail(error, refusal, "the owner of '%s' refuses " BORA_IP_FORMAT ":%u: %s",
                     port->connection.share, BORA_IP_PARTS(ip), binding->address.port, cause);
}

static bool is_settled(const struct guest_port *port, const struct bora_guest_binding *binding)
{
    return binding != port->bindings.asked && (binding->granted || binding->refusal);
}

/* Takes over the reservation. */
static int request_binding(struct guest_port *port, struct bora_address address, int reservation,
                           struct bora_error *error)
{
    struct bora_guest_binding *binding = bora_guest_bindings_want(&port->bindings, address);
    if (!binding) {
        bora_fd_close(reservation);
        return bora_fail(error, -ENOMEM, "out of memory");
    }
    binding->reservation = reservation;
    bora_time limit = bora_after(bora_now(), ANSWER_LIMIT);
    while (port->connection.up && exchange_messages(port) >= 0 && !is_settled(port, binding) &&
           !port->unresponsive) {
        await_owner(port, bora_time_left(bora_now(), limit));
        port->unresponsive = bora_reached(bora_now(), limit);
    }
    return binding->refusal ? explain_refusal(port, binding, error) : 0;
}

static void withdraw(struct guest_port *port, struct bora_address address)
{
    if (bora_host_wants(&port->shared.host, address))
        return;
    bora_guest_bindings_withdraw(&port->bindings, address);
    exchange_messages(port);
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    struct guest_port *port = (struct guest_port *)base;
    bora_host_unbind(&port->shared.host, udp_port);
    withdraw(port, (struct bora_address){.port = udp_port});
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    struct guest_port *port = (struct guest_port *)base;
    int result = bora_host_bind(&port->shared.host, udp_port, error);
    if (result < 0)
        return result;
    result =
        bora_share_reserve(&port->connection.rendezvous, port->connection.share, udp_port, error);
    if (result >= 0)
        result = request_binding(port, (struct bora_address){.port = udp_port}, result, error);
    if (result < 0)
        unbind_port(base, udp_port);
    return result;
}

static void leave(struct bora_port *base, struct bora_address group)
{
    struct guest_port *port = (struct guest_port *)base;
    bora_host_leave(&port->shared.host, group);
    withdraw(port, group);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    struct guest_port *port = (struct guest_port *)base;
    int result = bora_host_join(&port->shared.host, group, error);
    if (result == 0 && (result = request_binding(port, group, -1, error)) < 0)
        leave(base, group);
    return result;
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    return bora_host_reach(&((const struct guest_port *)base)->shared.host, ip);
}

/* Only once the owner knows the guest's UDP ports, or it would drop what is sent from them. */
static int publish_link(struct guest_port *port, struct bora_error *error)
{
    struct bora_shm_link *link = &port->connection.link;
    port->live = true;
    /* Publishes the link to the queues' enter(). */
    atomic_store_explicit(&port->shared.link, link, memory_order_release);
    /* Only now, so that a sleeper woken by an early datagram finds its ring. */
    if (!bora_epoll_ctl(port->queues[0].base.fd, EPOLL_CTL_ADD, link->fd, EPOLLIN | EPOLLET, 0))
        return bora_fail_errno(error, "cannot watch the owner");
    return 0;
}

static void detach(struct guest_port *port)
{
    if (port->live) {
        /* Relaxed: bora_read_section_wait() orders it. */
        atomic_store_explicit(&port->shared.link, NULL, memory_order_relaxed);
        for (unsigned i = 0; i < port->base.queue_count; i++)
            bora_read_section_wait(&port->queues[i].section);
        epoll_ctl(port->queues[0].base.fd, EPOLL_CTL_DEL, port->connection.link.fd, NULL);
        atomic_store_explicit(&port->shared.corrupt, false, memory_order_relaxed);
    }
    bora_connection_close(&port->connection);
    bora_guest_bindings_reset(&port->bindings);
    port->status = (struct bora_share_status){0};
    port->owner_link_ups = 0;
    port->drain_limit = BORA_TIME_ZERO;
    port->live = port->unresponsive = false;
}

static void take_addresses(struct guest_port *port, const struct bora_share_addresses *addresses)
{
    port->shared.host.subnet = addresses->subnet;
    port->base.ip = addresses->subnet.ip;
    memcpy(port->base.other_ips, addresses->other_ips, sizeof addresses->other_ips);
    port->base.max_datagram = addresses->max_datagram;
}

/* The owner builds the IP headers, so a guest's own multicast_ttl has no effect. */
static void check_ttl(struct guest_port *port)
{
    if (!port->multicast_ttl || !port->live || !port->base.watcher)
        return;
    struct bora_error warning;
    bora_fail(&warning, 0, "multicast_ttl is %u here, but what counts is its owner's, which is %u",
              port->multicast_ttl, port->connection.welcome.multicast_ttl);
    if (port->multicast_ttl != port->connection.welcome.multicast_ttl)
        bora_port_warn_once(&port->base, &warning, &port->last_warning);
}

static int keep_attached(struct guest_port *port, struct bora_error *error)
{
    int result = port->connection.up ? 0 : bora_connection_proceed(&port->connection, error);
    if (result < 0 || !port->connection.up)
        return result;
    if (exchange_messages(port) < 0)
        return bora_fail(error, -ECONNREFUSED, "its owner has gone; waiting for another");
    return port->live || port->bindings.asked ? 0 : publish_link(port, error);
}

static void follow_link(struct guest_port *port)
{
    struct bora_port *base = &port->base;
    base->link_up = port->live && port->status.link_up;
    base->bits_per_second = port->status.bits_per_second;
    if (port->status.addresses.max_datagram)
        take_addresses(port, &port->status.addresses);
    struct bora_error trouble;
    bora_fail(&trouble, 0, "%.*s", (int)sizeof port->status.trouble, port->status.trouble);
    if (*trouble.text)
        bora_port_warn_once(base, &trouble, &port->last_warning);
    else if (*base->trouble.text && port->live) /* so that it is reported if it recurs */
        *port->last_warning.text = '\0';
    base->trouble = trouble;
    if (base->link_up && port->owner_link_ups != port->status.link_ups) {
        port->owner_link_ups = port->status.link_ups;
        base->link_ups++;
    }
}

/* The rings outlive the owner, so what it wrote last is still received, its goodbye included. */
static bool is_draining(struct guest_port *port, bora_time now)
{
    if (!bora_is_set(port->drain_limit))
        port->drain_limit = bora_after(now, DRAIN_LIMIT);
    return port->live && bora_before(now, port->drain_limit) &&
           !bora_shm_link_is_drained(&port->connection.link);
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct guest_port *port = (struct guest_port *)base;
    struct bora_error error;
    const struct bora_guest_binding *refused = bora_guest_bindings_refused(&port->bindings);
    if (bora_reached(now, port->retry_at)) {
        port->retry_at = bora_after(now, MAINTAIN_PERIOD);
        if (refused) {
            explain_refusal(port, refused, &error);
            bora_port_warn_once(base, &error, &port->last_warning);
            bora_guest_bindings_retry(&port->bindings);
        }
    } else if (!port->connection.connected) {
        return port->retry_at;
    }
    bool was_up = port->connection.up;
    int result = keep_attached(port, &error);
    if (result < 0) {
        if (result == -ECONNREFUSED && is_draining(port, now))
            return bora_after(now, DRAIN_CHECK);
        detach(port);
        if (was_up)
            *port->last_warning.text = '\0';
        /* Do not warn again that there is still no owner. */
        if (was_up || result != -ECONNREFUSED)
            bora_port_warn_once(base, &error, &port->last_warning);
        port->retry_at =
            bora_after(now, result == -ECONNREFUSED ? RECONNECT_DELAY : MAINTAIN_PERIOD);
    }
    follow_link(port);
    bora_pool_empty_unused(&port->queues[0].rx_pools.large);
    if (port->connection.up)
        bora_shm_link_empty_unused(&port->connection.link);
    if (!*base->trouble.text && !refused)
        check_ttl(port);
    return port->retry_at;
}

static void close_port(struct bora_port *base)
{
    struct guest_port *port = (struct guest_port *)base;
    bora_connection_close(&port->connection);
    bora_guest_bindings_destroy(&port->bindings);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_guest_queue_destroy(&port->queues[i]);
    bora_fd_close(port->connection.fd);
    bora_memory_unmap(port, sizeof *port);
}

/* An owner that is there gets time to answer, however short the wait for one to turn up. */
static int attach_first(struct guest_port *port, uint32_t wait_seconds, struct bora_error *error)
{
    bora_time limit = bora_after(bora_now(), wait_seconds * BORA_SECOND);
    for (;; await_owner(port, RECONNECT_DELAY)) {
        int result = bora_connection_proceed(&port->connection, error);
        if (result == 0 && port->connection.up)
            return 0;
        if (result == 0 && bora_reached(bora_now(), bora_after(limit, ANSWER_LIMIT)))
            return bora_fail(error, -ETIMEDOUT, "its owner, process %d, does not answer",
                             bora_unix_peer(port->connection.link.fd).pid);
        if (result == 0)
            continue;
        if ((result != -ECONNREFUSED && result != -ECONNRESET) || bora_reached(bora_now(), limit))
            return result;
        bora_connection_close(&port->connection);
    }
}

static int set_up(struct guest_port *port, const struct bora_spec *spec, unsigned queue_count,
                  struct bora_error *error)
{
    struct bora_connection *connection = &port->connection;
    memcpy(connection->share, spec->share, sizeof connection->share);
    connection->queue_count = queue_count;
    if ((port->base.maintain_fd = connection->fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return bora_fail_errno(error, "cannot set up");
    int result = bora_read_section_prepare(error);
    if (result == 0)
        result = bora_rendezvous_init_open(&connection->rendezvous, BORA_SHARE_PURPOSE, spec->group,
                                           error);
    if (result < 0 || (result = attach_first(port, spec->wait_seconds, error)) < 0)
        return result;
    take_addresses(port, &connection->welcome.addresses);
    for (unsigned i = 0; i < queue_count; i++) {
        port->base.queues[port->base.queue_count++] = &port->queues[i].base;
        if ((errno = -bora_guest_queue_init(&port->queues[i], &port->shared, i)))
            return bora_fail_errno(error, "cannot set up queue %u", i);
    }
    await_owner(port, ANSWER_LIMIT); /* for the state of the link */
    result = keep_attached(port, error);
    follow_link(port);
    return result;
}

int bora_guest_open(const struct bora_spec *spec, const struct bora_port_config *config,
                    struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      leave,
                                             reach,     maintain,    close_port};
    struct guest_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");
    port->base = (struct bora_port){.ops = &ops, .multicast = true};
    snprintf(port->base.name, sizeof port->base.name, "%s", spec->name);
    port->multicast_ttl = config->multicast_ttl;
    return bora_port_finish_open(&port->base, set_up(port, spec, config->queue_count, error),
                                 opened);
}
