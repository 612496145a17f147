#include "pmd/os/interface_watch.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#define EVENTS_PER_CALL 256

int bora_interface_watch_open(struct bora_interface_watch *watch, struct bora_error *error)
{
    watch->stale = true;
    watch->events = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK);
    unsigned groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR;
    if (watch->family != AF_INET)
        groups |= RTMGRP_IPV6_IFADDR;
    if (!watch->events || mnl_socket_bind(watch->events, groups, MNL_SOCKET_AUTOPID) < 0)
        return bora_fail_errno(error, "cannot watch the interfaces through netlink");
    return 0;
}

void bora_interface_watch_close(struct bora_interface_watch *watch)
{
    if (watch->events)
        mnl_socket_close(watch->events);
}

int bora_interface_watch_fd(const struct bora_interface_watch *watch)
{
    return mnl_socket_get_fd(watch->events);
}

/* An event only causes the interface to be read again, so nothing is lost if the socket overflows.
 * The exception is a deletion, which a later reading could not show. */
static void read_events(struct bora_interface_watch *watch)
{
    for (unsigned i = 0; i < EVENTS_PER_CALL; i++) {
        struct {
            struct nlmsghdr header;
            struct ifinfomsg link;
        } start = {0};
        if (recv(bora_interface_watch_fd(watch), &start, sizeof start, 0) < 0 && errno == EAGAIN)
            return;
        watch->stale = true;
        /* A bridge says the same of a port that leaves it, but under its own family. */
        watch->generation += start.header.nlmsg_type == RTM_DELLINK &&
                             start.link.ifi_family == AF_UNSPEC &&
                             (unsigned)start.link.ifi_index == watch->interface.index;
    }
}

int bora_interface_watch_update(struct bora_interface_watch *watch, struct bora_error *error)
{
    read_events(watch);
    if (!watch->stale)
        return 0;
    struct bora_interface seen;
    int result =
        bora_interface_read(watch->name, watch->family, watch->interface.index, &seen, error);
    if (result < 0)
        return result;
    watch->stale = false;
    watch->generation += seen.index != watch->interface.index;
    watch->interface = seen;
    /* The gap between two DHCP leases is no reason to change to IPv6. */
    if (seen.address_count && seen.family == AF_INET)
        watch->family = AF_INET;
    return 1;
}
