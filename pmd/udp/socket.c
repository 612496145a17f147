#include "pmd/udp/socket.h"

#include "pmd/os/fd.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <net/if_arp.h>
#include <netinet/udp.h>

#define UNUSED_INDICES 0x40000000 /* the kernel counts its interfaces up from 1 */

static socklen_t size_of(const union bora_sockaddr *name)
{
    return name->any.sa_family == AF_INET6 ? sizeof name->v6 : sizeof name->v4;
}

static bool is_group(const union bora_sockaddr *name)
{
    return name->any.sa_family == AF_INET6 ? IN6_IS_ADDR_MULTICAST(&name->v6.sin6_addr)
                                           : bora_ip_is_multicast(ntohl(name->v4.sin_addr.s_addr));
}

static int open_socket(sa_family_t family)
{
    return socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* The kernel marks the copy that it makes of a local program's multicast, and nothing from a wire
 * can have that mark. It would count the filter's refusals as drops, so those are not asked for. */
static bool hear_this_host(int fd)
{
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_PKTTYPE)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_LOOPBACK, 2, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_HATYPE)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARPHRD_LOOPBACK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {sizeof program / sizeof *program, program};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0;
}

static bool hear_interface(int fd, const struct bora_interface *interface)
{
    return bora_socket_set(fd, SOL_SOCKET, SO_BINDTOIFINDEX, (int)interface->index) &&
           bora_socket_set(fd, SOL_SOCKET, SO_RXQ_OVFL, 1) &&
           (interface->family == AF_INET6
                ? bora_socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1) &&
                      bora_socket_set(fd, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 0)
                : bora_socket_set(fd, IPPROTO_IP, IP_MULTICAST_ALL, 0));
}

/* Sharing needs an option in common with the other program, whichever it chose. */
static bool join(int fd, const struct bora_interface *interface, const union bora_sockaddr *group)
{
    struct group_req request = {.gr_interface = interface->index};
    *(union bora_sockaddr *)&request.gr_group = *group;
    return bora_socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
           bora_socket_set(fd, SOL_SOCKET, SO_REUSEPORT, 1) &&
           setsockopt(fd, interface->family == AF_INET6 ? IPPROTO_IPV6 : IPPROTO_IP,
                      MCAST_JOIN_GROUP, &request, sizeof request) == 0;
}

/* Forbids IP fragments, and ignores the kernel's cached path MTU, which would block probes of a
 * path that has grown again for ten minutes. */
static bool prepare_to_send(int fd, const struct bora_interface *interface, uint8_t multicast_ttl)
{
    int ttl = multicast_ttl ? multicast_ttl : 1;
    if (!bora_socket_enlarge(fd, SO_SNDBUFFORCE, SO_SNDBUF))
        return false;
    if (interface->family == AF_INET6)
        return bora_socket_set(fd, IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE) &&
               bora_socket_set(fd, IPPROTO_IPV6, IPV6_DONTFRAG, 1) &&
               bora_socket_set(fd, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, ttl);
    return bora_socket_set(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE) &&
           bora_socket_set(fd, IPPROTO_IP, IP_MULTICAST_TTL, ttl);
}

int bora_udp_socket_open(const struct bora_interface *interface, union bora_sockaddr local,
                         struct bora_udp_options options, struct bora_error *error)
{
    bool group = is_group(&local), is_ip6 = interface->family == AF_INET6;
    bool hears_host_multicast =
        group && options.hears_host_multicast && interface->loopback && !is_ip6;
    int fd = open_socket(interface->family);
    if (fd >= 0 && options.gro) /* a sandbox's kernel may refuse, which is only slower */
        bora_socket_set(fd, SOL_UDP, UDP_GRO, 1);
    if (fd >= 0 && (hears_host_multicast ? hear_this_host(fd) : hear_interface(fd, interface)) &&
        bora_socket_enlarge(fd, SO_RCVBUFFORCE, SO_RCVBUF) &&
        (group ? join(fd, interface, &local)
               : prepare_to_send(fd, interface, options.multicast_ttl)) &&
        bind(fd, &local.any, size_of(&local)) == 0)
        return fd;
    bora_fd_close(fd);
    int cause = errno;
    char text[INET6_ADDRSTRLEN];
    inet_ntop(interface->family, is_ip6 ? (void *)&local.v6.sin6_addr : &local.v4.sin_addr, text,
              sizeof text);
    errno = cause;
    return bora_fail_errno(error, "udp:%s: cannot receive on %s%s%s:%u", interface->name,
                           is_ip6 ? "[" : "", text, is_ip6 ? "]" : "", ntohs(local.v4.sin_port));
}

/* The socket is bound to an interface index that stands for the name, and so receives nothing. */
int bora_udp_socket_reserve(const char *name, uint16_t udp_port, struct bora_error *error)
{
    uint32_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = hash * 131 + (uint8_t)*c;
    struct sockaddr_in any = bora_udp_sockaddr((struct bora_address){.port = udp_port});
    int fd = open_socket(AF_INET);
    if (fd >= 0 &&
        bora_socket_set(fd, SOL_SOCKET, SO_BINDTOIFINDEX,
                        (int)(UNUSED_INDICES + hash % UNUSED_INDICES)) &&
        bind(fd, (struct sockaddr *)&any, sizeof any) == 0)
        return fd;
    bora_fd_close(fd);
    return bora_fail_errno(error, "cannot take UDP port %u on %s", udp_port, name);
}

/* Connecting a UDP socket sends nothing, and shows which address the kernel's route leaves from. */
bool bora_udp_routes_through(const struct bora_interface *interface, union bora_sockaddr to)
{
    int fd = open_socket(interface->family);
    if (fd < 0)
        return false;
    union bora_sockaddr from = {0};
    bool routed = connect(fd, &to.any, size_of(&to)) == 0 &&
                  getsockname(fd, &from.any, &(socklen_t){sizeof from}) == 0;
    close(fd);
    for (unsigned i = 0; routed && i < interface->address_count; i++)
        if (interface->family == AF_INET6
                ? IN6_ARE_ADDR_EQUAL(&from.v6.sin6_addr, &interface->addresses[i].ip6)
                : ntohl(from.v4.sin_addr.s_addr) == interface->addresses[i].ip)
            return true;
    return false;
}
