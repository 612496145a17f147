#include "pmd/udp.h"

#include "pmd/memory.h"
#include "pmd/udp_queue.h"
#include "pmd/udp_socket.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define IP_AND_UDP_HEADERS 28
#define LINK_CHECK_NS 250000000

struct udp_port {
    struct bora_port base;
    bool speed_given;
    struct bora_udp_receiver *receivers;
    struct bora_udp_shared shared;
    struct bora_udp_queue queues[BORA_MAX_QUEUES];
};

/* Returns the link that points to the receiver, or the list's last, which is NULL. */
static struct bora_udp_receiver **find(struct udp_port *port, struct bora_address address)
{
    struct bora_udp_receiver **link = &port->receivers;
    while (*link && ((*link)->address.ip != address.ip || (*link)->address.port != address.port))
        link = &(*link)->next;
    return link;
}

static int add_receiver(struct udp_port *port, struct bora_address address,
                        struct bora_error *error)
{
    if (!address.port)
        return bora_fail(error, -EINVAL, "%s: UDP port 0 cannot be used", port->base.name);
    int fd = bora_udp_socket_open(&port->shared.interface, address, error);
    if (fd < 0)
        return fd;
    struct bora_udp_receiver *receiver = malloc(sizeof *receiver);
    if (receiver) {
        *receiver = (struct bora_udp_receiver){
            .fd = fd, .address = address, .users = 1, .next = port->receivers};
        struct epoll_event event = {.events = EPOLLIN, .data.ptr = receiver};
        if (epoll_ctl(port->queues[0].base.fd, EPOLL_CTL_ADD, fd, &event) == 0) {
            port->receivers = receiver;
            return 0;
        }
    }
    int result = bora_fail_errno(error, "%s: cannot watch another socket", port->base.name);
    free(receiver);
    close(fd);
    return result;
}

static void drop_receiver(struct bora_port *base, struct bora_address address)
{
    struct udp_port *port = (struct udp_port *)base;
    struct bora_udp_receiver **link = find(port, address);
    struct bora_udp_receiver *receiver = *link;
    if (!receiver || --receiver->users)
        return;
    *link = receiver->next;
    epoll_ctl(port->queues[0].base.fd, EPOLL_CTL_DEL, receiver->fd, NULL);
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_section_wait(&port->queues[i].section);
    close(receiver->fd);
    free(receiver);
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    struct udp_port *port = (struct udp_port *)base;
    int result = add_receiver(port, (struct bora_address){base->ip, udp_port}, error);
    if (result == 0)
        /* Publishes the receiver to the acquires in bora_udp_send() and guess(). */
        atomic_store_explicit(&port->shared.bound[udp_port], port->receivers, memory_order_release);
    return result;
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    struct udp_port *port = (struct udp_port *)base;
    /* Relaxed: bora_section_wait() orders it. */
    atomic_store_explicit(&port->shared.bound[udp_port], NULL, memory_order_relaxed);
    drop_receiver(base, (struct bora_address){base->ip, udp_port});
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    struct udp_port *port = (struct udp_port *)base;
    if (!bora_ip_is_multicast(group.ip))
        return bora_fail(error, -EINVAL, "%s: " BORA_IP_FORMAT " is not a multicast group",
                         base->name, BORA_IP_PARTS(group.ip));
    struct bora_udp_receiver *receiver = *find(port, group);
    if (!receiver)
        return add_receiver(port, group, error);
    receiver->users++;
    return 0;
}

/* Connecting a UDP socket sends nothing, and shows which address the kernel's route leaves from. */
static bool routes_from(uint32_t source, uint32_t destination)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    struct sockaddr_in address = bora_udp_sockaddr((struct bora_address){destination, 1});
    socklen_t size = sizeof address;
    bool routed = connect(fd, (struct sockaddr *)&address, size) == 0 &&
                  getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    close(fd);
    return routed && ntohl(address.sin_addr.s_addr) == source;
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    const struct bora_interface *interface = &((const struct udp_port *)base)->shared.interface;
    if (!interface->loopback && !bora_subnet_allows_host(&interface->subnet, ip))
        return BORA_REACH_NONE;
    if (bora_subnet_contains(&interface->subnet, ip))
        return BORA_REACH_ON_LINK;
    return !interface->loopback && routes_from(base->ip, ip) ? BORA_REACH_ROUTED : BORA_REACH_NONE;
}

static uint64_t maintain(struct bora_port *base, uint64_t now)
{
    const struct udp_port *port = (struct udp_port *)base;
    bool up = bora_interface_is_running(port->shared.interface.index);
    if (up && !base->link_up && !port->speed_given)
        base->bits_per_second = bora_interface_speed(port->shared.interface.index);
    base->link_ups += up && !base->link_up;
    base->link_up = up;
    return now + LINK_CHECK_NS;
}

static void close_port(struct bora_port *base)
{
    struct udp_port *port = (struct udp_port *)base;
    while (port->receivers) {
        struct bora_udp_receiver *receiver = port->receivers;
        port->receivers = receiver->next;
        close(receiver->fd);
        free(receiver);
    }
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_udp_queue_destroy(&port->queues[i]);
    bora_memory_unmap(port, sizeof *port);
}

int bora_udp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,      drop_receiver,
                                             reach,     maintain,    close_port};
    struct bora_interface interface;
    int result = bora_interface_find(spec->target, &interface, error);
    if (result == 0)
        result = bora_section_prepare(error);
    if (result < 0)
        return result;
    struct udp_port *port = bora_memory_map(sizeof *port);
    if (!port)
        return bora_fail(error, -ENOMEM, "out of memory");

    struct bora_port *base = &port->base;
    base->ops = &ops;
    snprintf(base->name, sizeof base->name, "udp:%s", interface.name);
    base->ip = interface.subnet.ip;
    base->max_datagram =
        (interface.mtu < UINT16_MAX ? interface.mtu : UINT16_MAX) - IP_AND_UDP_HEADERS;
    base->multicast = interface.multicast;
    base->bits_per_second = spec->bits_per_second;
    port->speed_given = spec->bits_per_second;
    port->shared.interface = interface;
    port->shared.max_datagram = base->max_datagram;
    for (unsigned i = 0; i < config->queue_count; i++) {
        base->queues[base->queue_count++] = &port->queues[i].base;
        result = bora_udp_queue_init(&port->queues[i], &port->shared, i == 0);
        if (result < 0) {
            close_port(base);
            errno = -result;
            return bora_fail_errno(error, "cannot set up queue %u", i);
        }
    }
    maintain(base, 0);
    *opened = base;
    return 0;
}
