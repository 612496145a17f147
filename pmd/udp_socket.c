#include "pmd/udp_socket.h"

#include <errno.h>
#include <unistd.h>

#define BUFFER_BYTES (8 << 20)

static bool set(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

/* Only the privileged may go past the system's limit; others get as much as it allows. */
static bool enlarge(int fd, int forced, int limited)
{
    return set(fd, SOL_SOCKET, forced, BUFFER_BYTES) || set(fd, SOL_SOCKET, limited, BUFFER_BYTES);
}

static bool configure(int fd, const struct bora_interface *interface, uint32_t ip)
{
    struct ip_mreqn membership = {
        .imr_multiaddr.s_addr = htonl(ip),
        .imr_address.s_addr = htonl(interface->subnet.ip),
        .imr_ifindex = (int)interface->index,
    };
    if (!set(fd, SOL_SOCKET, SO_BINDTOIFINDEX, (int)interface->index) ||
        !set(fd, SOL_SOCKET, SO_RXQ_OVFL, 1) || !set(fd, IPPROTO_IP, IP_MULTICAST_ALL, 0) ||
        !enlarge(fd, SO_RCVBUFFORCE, SO_RCVBUF))
        return false;
    if (bora_ip_is_multicast(ip))
        /* Sharing needs an option in common with the other program, whichever it chose. */
        return set(fd, SOL_SOCKET, SO_REUSEADDR, 1) && set(fd, SOL_SOCKET, SO_REUSEPORT, 1) &&
               setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &membership, sizeof membership) == 0;
    /* No IP fragments, and no heed to what ICMP has told the kernel, which would refuse a probe of
     * a path that has grown again for ten minutes. */
    return enlarge(fd, SO_SNDBUFFORCE, SO_SNDBUF) &&
           set(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE) &&
           setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &membership, sizeof membership) == 0;
}

int bora_udp_socket_open(const struct bora_interface *interface, struct bora_address address,
                         struct bora_error *error)
{
    struct sockaddr_in local = bora_udp_sockaddr(address);
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && configure(fd, interface, address.ip) &&
        bind(fd, (struct sockaddr *)&local, sizeof local) == 0)
        return fd;
    int result = bora_fail_errno(error, "udp:%s: cannot receive on " BORA_IP_FORMAT ":%u",
                                 interface->name, BORA_IP_PARTS(address.ip), address.port);
    if (fd >= 0)
        close(fd);
    return result;
}
