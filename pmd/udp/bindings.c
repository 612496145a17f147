#include "pmd/udp/bindings.h"

#include "pmd/os/fd.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SCOPES 2 /* on IPv6 a group is joined in both that bora_ip6_group() knows */

struct bora_udp_binding {
    struct bora_udp_binding *next;
    struct bora_address address;
    unsigned users;
    int reservation; /* keeps a unicast UDP port while it has no socket; or -1 */
    struct bora_udp_receiver receivers[SCOPES];
    int fds[SCOPES]; /* the receivers' descriptors, also while unpublished */
};

/* Returns the link that points to the binding, or the list's last, which is NULL. */
static struct bora_udp_binding **find(struct bora_udp_bindings *bindings,
                                      struct bora_address address)
{
    struct bora_udp_binding **link = &bindings->first;
    while (*link && ((*link)->address.ip != address.ip || (*link)->address.port != address.port))
        link = &(*link)->next;
    return link;
}

/* The IPv4 address that unicast sockets are bound to. With several it is the wildcard, and the
 * kernel then sends from the one that suits each peer. */
static uint32_t bound_ip(const struct bora_interface *interface)
{
    return interface->loopback || interface->address_count == 1 ? interface->subnet.ip : 0;
}

/* Sets what the receiver reports as a datagram's destination, and returns what to bind to. */
static union bora_sockaddr name_receiver(const struct bora_udp_bindings *bindings,
                                         struct bora_address wanted, unsigned scope,
                                         struct bora_udp_receiver *receiver)
{
    const struct bora_interface *interface = &bindings->interface;
    receiver->is_ip6 = interface->family == AF_INET6;
    receiver->subnet = interface->subnet;
    receiver->address = wanted;
    for (unsigned i = 0; i < BORA_MAX_ADDRESSES; i++)
        receiver->sources[i] = interface->addresses[i].ip;
    if (!receiver->is_ip6) {
        receiver->address.ip = wanted.ip ? wanted.ip : interface->subnet.ip;
        wanted.ip = wanted.ip ? wanted.ip : bound_ip(interface);
        return (union bora_sockaddr){.v4 = bora_udp_sockaddr(wanted)};
    }
    struct in6_addr local = wanted.ip ? bora_ip6_group(wanted.ip, scope) : in6addr_any;
    receiver->address.ip =
        bora_ip6_add_kept(bindings->shared->ip6, wanted.ip ? &local : &interface->addresses->ip6);
    return (union bora_sockaddr){
        .v6 = {.sin6_family = AF_INET6, .sin6_port = htons(wanted.port), .sin6_addr = local}};
}

static int open_receiver(const struct bora_udp_bindings *bindings, struct bora_udp_binding *binding,
                         unsigned scope, struct bora_error *error)
{
    struct bora_udp_receiver *receiver = &binding->receivers[scope];
    union bora_sockaddr local = name_receiver(bindings, binding->address, scope, receiver);
    int fd = bora_udp_socket_open(&bindings->interface, local, bindings->options, error);
    if (fd < 0)
        return fd;
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = receiver};
    if (epoll_ctl(bindings->port->queues[0]->fd, EPOLL_CTL_ADD, fd, &event) < 0) {
        int result =
            bora_fail_errno(error, "%s: cannot watch another socket", bindings->port->name);
        close(fd);
        return result;
    }
    receiver->drops = 0;
    binding->fds[scope] = fd;
    /* Publishes the receiver's fields to bora_udp_receiver_fd(). */
    atomic_store_explicit(&receiver->fd, fd, memory_order_release);
    return 0;
}

static int open_missing(const struct bora_udp_bindings *bindings, struct bora_udp_binding *binding,
                        struct bora_error *error)
{
    const struct bora_interface *interface = &bindings->interface;
    unsigned wanted = interface->family == AF_INET6 && binding->address.ip ? SCOPES : 1;
    int result = 0;
    for (unsigned scope = 0; interface->address_count && result == 0 && scope < wanted; scope++)
        if (binding->fds[scope] < 0)
            result = open_receiver(bindings, binding, scope, error);
    return result;
}

/* To close a socket, control unpublishes it and then waits for the queues. */

static void unpublish(const struct bora_udp_bindings *bindings, struct bora_udp_binding *binding)
{
    for (unsigned scope = 0; scope < SCOPES && binding->fds[scope] >= 0; scope++) {
        /* Relaxed: bora_read_section_wait() orders it. */
        atomic_store_explicit(&binding->receivers[scope].fd, -1, memory_order_relaxed);
        epoll_ctl(bindings->port->queues[0]->fd, EPOLL_CTL_DEL, binding->fds[scope], NULL);
    }
}

static void wait_for_queues(const struct bora_udp_bindings *bindings)
{
    for (unsigned i = 0; i < bindings->port->queue_count; i++)
        bora_read_section_wait(&((struct bora_udp_queue *)bindings->port->queues[i])->section);
}

static void close_sockets(struct bora_udp_binding *binding)
{
    for (unsigned scope = 0; scope < SCOPES && binding->fds[scope] >= 0; scope++) {
        close(binding->fds[scope]);
        binding->fds[scope] = -1;
    }
}

static void destroy(struct bora_udp_binding **link)
{
    struct bora_udp_binding *binding = *link;
    *link = binding->next;
    close_sockets(binding);
    bora_fd_close(binding->reservation);
    free(binding);
}

int bora_udp_bindings_add(struct bora_udp_bindings *bindings, struct bora_address address,
                          struct bora_error *error)
{
    const char *name = bindings->port->name;
    if (!address.port)
        return bora_fail(error, -EINVAL, "%s: UDP port 0 cannot be used", name);
    struct bora_udp_binding **link = find(bindings, address), *binding = *link;
    if (binding && !address.ip)
        return bora_fail(error, -EADDRINUSE, "%s: UDP port %u is in use", name, address.port);
    if (binding) {
        binding->users++;
        return 0;
    }
    if (!(binding = *link = malloc(sizeof *binding)))
        return bora_fail(error, -ENOMEM, "out of memory");
    *binding = (struct bora_udp_binding){.address = address,
                                         .users = 1,
                                         .reservation = -1,
                                         .receivers = {{.fd = -1}, {.fd = -1}},
                                         .fds = {-1, -1}};
    int result = 0;
    if (!address.ip && !(bindings->shared->loopback && bindings->interface.address_count))
        result = binding->reservation =
            bora_udp_socket_reserve(strchr(bindings->reserved_as, ':') + 1, address.port, error);
    if (result >= 0)
        result = open_missing(bindings, binding, error);
    if (result < 0)
        bora_udp_bindings_remove(bindings, address);
    else if (!address.ip)
        /* Publishes the receiver to the acquires in bora_udp_send() and fill(). */
        atomic_store_explicit(&bindings->shared->bound[address.port], binding->receivers,
                              memory_order_release);
    return result;
}

void bora_udp_bindings_remove(struct bora_udp_bindings *bindings, struct bora_address address)
{
    struct bora_udp_binding **link = find(bindings, address);
    if (!*link || --(*link)->users)
        return;
    if (!address.ip) /* Relaxed: bora_read_section_wait() orders it. */
        atomic_store_explicit(&bindings->shared->bound[address.port], NULL, memory_order_relaxed);
    unpublish(bindings, *link);
    wait_for_queues(bindings);
    destroy(link);
}

/* Whether two states of one interface, with one family, can use the same unicast sockets. */
static bool is_addressed_alike(const struct bora_interface *one, const struct bora_interface *other)
{
    if (one->family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&one->addresses->ip6, &other->addresses->ip6);
    bool alike = one->subnet.mask == other->subnet.mask;
    for (unsigned i = 0; i < (one->loopback ? 1 : BORA_MAX_ADDRESSES); i++)
        alike &= one->addresses[i].ip == other->addresses[i].ip;
    return alike;
}

int bora_udp_bindings_follow(struct bora_udp_bindings *bindings,
                             const struct bora_interface *interface, uint32_t generation,
                             struct bora_error *error)
{
    bool keep_groups = generation == bindings->generation && interface->address_count &&
                       interface->family == bindings->interface.family;
    if (bindings->first && !(keep_groups && is_addressed_alike(interface, &bindings->interface))) {
        for (struct bora_udp_binding *binding = bindings->first; binding; binding = binding->next)
            if (!keep_groups || !binding->address.ip)
                unpublish(bindings, binding);
        wait_for_queues(bindings);
        for (struct bora_udp_binding *binding = bindings->first; binding; binding = binding->next)
            if (!keep_groups || !binding->address.ip)
                close_sockets(binding);
    }
    bindings->interface = *interface;
    bindings->generation = generation;
    int result = 0;
    for (struct bora_udp_binding *binding = bindings->first; binding; binding = binding->next) {
        int own = open_missing(bindings, binding, error);
        result = own < 0 ? own : result;
    }
    return result;
}

void bora_udp_bindings_destroy(struct bora_udp_bindings *bindings)
{
    while (bindings->first)
        destroy(&bindings->first);
}
