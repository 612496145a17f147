#include "pmd/xdp/routes.h"

#include "pmd/net/wire.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>

#define USABLE (NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE | NUD_PERMANENT | NUD_NOARP)

/* A request, and then its answer. */
union message {
    struct nlmsghdr header;
    char bytes[4096];
};

int bora_routes_open(struct bora_routes *routes, const struct bora_interface *interface,
                     struct bora_error *error)
{
    *routes = (struct bora_routes){
        .socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK),
        .interface = interface};
    return routes->socket ? 0 : bora_fail_errno(error, "cannot ask the kernel for routes");
}

void bora_routes_close(struct bora_routes *routes)
{
    if (routes->socket)
        mnl_socket_close(routes->socket);
}

static void *begin(union message *message, uint16_t type, size_t size)
{
    mnl_nlmsg_put_header(message)->nlmsg_type = type;
    return mnl_nlmsg_put_extra_header(&message->header, size);
}

/* The kernel has answered by the time that sending returns. True if it was with that type. */
static bool ask(struct bora_routes *routes, union message *message, uint16_t answer_type)
{
    message->header.nlmsg_flags |= NLM_F_REQUEST;
    message->header.nlmsg_seq = ++routes->sequence;
    if (mnl_socket_sendto(routes->socket, message, message->header.nlmsg_len) < 0)
        return false;
    while (mnl_socket_recvfrom(routes->socket, message, sizeof *message) > 0)
        if (message->header.nlmsg_seq == routes->sequence)
            return message->header.nlmsg_type == answer_type;
    return false;
}

static const void *find(const union message *message, size_t header_size, uint16_t type,
                        size_t size)
{
    const struct nlattr *attribute;
    mnl_attr_for_each(attribute, &message->header, header_size)
    {
        if (mnl_attr_get_type(attribute) == type && mnl_attr_get_payload_len(attribute) == size)
            return mnl_attr_get_payload(attribute);
    }
    return NULL;
}

/* 0 if the address is this host's, has no route, or is sent to from another address than the first.
 */
static uint32_t next_hop(struct bora_routes *routes, uint32_t ip)
{
    union message message;
    struct rtmsg *route = begin(&message, RTM_GETROUTE, sizeof *route);
    *route = (struct rtmsg){.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = 32};
    mnl_attr_put_u32(&message.header, RTA_DST, htonl(ip));
    /* As for the kernel's sockets, which are bound to an address only if there is just one. */
    uint32_t own = routes->interface->subnet.ip;
    if (routes->interface->address_count == 1)
        mnl_attr_put_u32(&message.header, RTA_SRC, htonl(own));
    else
        route->rtm_src_len = 0;
    mnl_attr_put_u32(&message.header, RTA_OIF, routes->interface->index);
    if (!ask(routes, &message, RTM_NEWROUTE) || route->rtm_type != RTN_UNICAST)
        return 0;
    const uint8_t *source = find(&message, sizeof *route, RTA_PREFSRC, sizeof ip);
    if (source && bora_net_get32(source) != own)
        return 0;
    const uint8_t *gateway = find(&message, sizeof *route, RTA_GATEWAY, sizeof ip);
    return gateway ? bora_net_get32(gateway) : ip;
}

static struct ndmsg *begin_neighbour(const struct bora_routes *routes, union message *message,
                                     uint16_t type, uint32_t ip)
{
    struct ndmsg *neighbour = begin(message, type, sizeof *neighbour);
    neighbour->ndm_family = AF_INET;
    neighbour->ndm_ifindex = (int)routes->interface->index;
    mnl_attr_put_u32(&message->header, NDA_DST, htonl(ip));
    return neighbour;
}

uint64_t bora_routes_resolve(struct bora_routes *routes, uint32_t ip)
{
    uint32_t hop = next_hop(routes, ip);
    union message message;
    const struct ndmsg *neighbour = begin_neighbour(routes, &message, RTM_GETNEIGH, hop);
    if (!hop || !ask(routes, &message, RTM_NEWNEIGH) || !(neighbour->ndm_state & USABLE))
        return 0;
    const uint8_t *address = find(&message, sizeof *neighbour, NDA_LLADDR, 6);
    uint64_t mac = address ? bora_net_get_mac(address) : 0;
    if (neighbour->ndm_state & NUD_STALE) {
        begin_neighbour(routes, &message, RTM_NEWNEIGH, hop)->ndm_flags = NTF_USE;
        message.header.nlmsg_flags = NLM_F_ACK;
        ask(routes, &message, NLMSG_ERROR);
    }
    return mac;
}
