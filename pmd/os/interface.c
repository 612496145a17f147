#include "pmd/os/interface.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DUMP_TRIES 4

static bool query(unsigned index, unsigned long what, struct ifreq *request)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool answered = if_indextoname(index, request->ifr_name) && ioctl(fd, what, request) == 0;
    close(fd);
    return answered;
}

unsigned bora_interface_flags(unsigned index)
{
    struct ifreq request = {0};
    return query(index, SIOCGIFFLAGS, &request) ? (uint16_t)request.ifr_flags : 0;
}

bool bora_interface_is_running(unsigned index)
{
    return bora_interface_flags(index) & IFF_RUNNING;
}

uint32_t bora_interface_mtu(unsigned index)
{
    struct ifreq request = {0};
    return query(index, SIOCGIFMTU, &request) ? (uint32_t)request.ifr_mtu : 0;
}

bool bora_interface_is_ethernet(unsigned index)
{
    struct ifreq request = {0};
    return query(index, SIOCGIFHWADDR, &request) && request.ifr_hwaddr.sa_family == ARPHRD_ETHER;
}

static uint64_t mac_of(unsigned index)
{
    struct ifreq request = {0};
    uint64_t mac = 0;
    if (query(index, SIOCGIFHWADDR, &request))
        memcpy(&mac, request.ifr_hwaddr.sa_data, 6);
    return be64toh(mac) >> 16;
}

static bool ask_driver(unsigned index, void *command)
{
    return query(index, SIOCETHTOOL, &(struct ifreq){.ifr_data = command});
}

struct bora_interface_queues bora_interface_queues(unsigned index)
{
    struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
    if (!ask_driver(index, &channels) || !(channels.rx_count + channels.combined_count))
        return (struct bora_interface_queues){1, 1, 0};
    return (struct bora_interface_queues){channels.rx_count + channels.combined_count,
                                          channels.tx_count + channels.combined_count,
                                          channels.combined_count};
}

uint64_t bora_interface_speed(unsigned index)
{
    /* Virtual drivers report a made-up speed. */
    static const char *const virtual[] = {"veth", "tun", "bridge", "netkit"};
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};
    struct ethtool_cmd settings = {.cmd = ETHTOOL_GSET};
    if (!ask_driver(index, &driver) || !ask_driver(index, &settings))
        return 0;
    for (size_t i = 0; i < sizeof virtual / sizeof *virtual; i++)
        if (!strcmp(driver.driver, virtual[i]))
            return 0;
    uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;
    return megabits == (uint32_t)SPEED_UNKNOWN ? 0 : megabits * UINT64_C(1000000);
}

/* Addresses. */

static bool suits_auto(unsigned index)
{
    unsigned wanted = IFF_RUNNING | IFF_MULTICAST;
    return (bora_interface_flags(index) & (wanted | IFF_LOOPBACK)) == wanted;
}

/* A pass over the host's addresses of one family. */
struct search {
    struct bora_interface *interface; /* with no index, the first that suits "auto" is taken */
    const char *label;                /* such as eth0:1, or NULL for any */
    unsigned ranks[BORA_MAX_ADDRESSES];
};

/* Lower is better: a lasting address, then a link-local one, then a temporary or deprecated one. */
static unsigned rank_of(const struct ifaddrmsg *message)
{
    if (message->ifa_scope == RT_SCOPE_LINK)
        return 1;
    bool transient = message->ifa_family == AF_INET6 &&
                     message->ifa_flags & (IFA_F_TEMPORARY | IFA_F_DEPRECATED);
    return transient ? 2 : 0;
}

static void insert(struct search *search, struct bora_interface_address address, unsigned rank)
{
    struct bora_interface *interface = search->interface;
    unsigned at = interface->address_count;
    interface->address_count += at < BORA_MAX_ADDRESSES;
    for (; at > 0 && search->ranks[at - 1] > rank; at--) {
        if (at < BORA_MAX_ADDRESSES) {
            interface->addresses[at] = interface->addresses[at - 1];
            search->ranks[at] = search->ranks[at - 1];
        }
    }
    if (at < BORA_MAX_ADDRESSES) {
        interface->addresses[at] = address;
        search->ranks[at] = rank;
    }
}

static int on_address(const struct nlmsghdr *header, void *argument)
{
    struct search *search = argument;
    struct bora_interface *interface = search->interface;
    const struct ifaddrmsg *message = mnl_nlmsg_get_payload(header);
    if (message->ifa_family != interface->family ||
        message->ifa_flags & (IFA_F_TENTATIVE | IFA_F_DADFAILED))
        return MNL_CB_OK;
    if (!interface->index && suits_auto(message->ifa_index))
        interface->index = message->ifa_index;
    const void *bytes = NULL;
    const char *label = "";
    const struct nlattr *attribute;
    mnl_attr_for_each(attribute, header, sizeof *message)
    {
        /* Where there are both, IFA_ADDRESS is the far end of a point-to-point link. */
        uint16_t type = mnl_attr_get_type(attribute);
        if (type == IFA_LOCAL || (type == IFA_ADDRESS && !bytes))
            bytes = mnl_attr_get_payload(attribute);
        if (type == IFA_LABEL)
            label = mnl_attr_get_str(attribute);
    }
    if (!bytes || message->ifa_index != interface->index ||
        (search->label && strcmp(search->label, label) != 0))
        return MNL_CB_OK;
    struct bora_interface_address address = {.prefix_length = message->ifa_prefixlen};
    if (interface->family == AF_INET)
        address.ip = ntohl(*(const uint32_t *)bytes);
    else
        memcpy(&address.ip6, bytes, sizeof address.ip6);
    insert(search, address, rank_of(message));
    return MNL_CB_OK;
}

/* Negative errno. -EINTR if the addresses changed meanwhile. */
static int dump_addresses(struct search *search)
{
    union {
        struct nlmsghdr header;
        char bytes[8192];
    } message;
    struct nlmsghdr *request = mnl_nlmsg_put_header(&message);
    request->nlmsg_type = RTM_GETADDR;
    request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
    struct ifaddrmsg *wanted = mnl_nlmsg_put_extra_header(request, sizeof *wanted);
    wanted->ifa_family = (uint8_t)search->interface->family;
    struct mnl_socket *netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
    if (!netlink)
        return -errno;
    ssize_t result = mnl_socket_sendto(netlink, request, request->nlmsg_len);
    while (result > 0 && (result = mnl_socket_recvfrom(netlink, &message, sizeof message)) > 0)
        result = mnl_cb_run(&message, (size_t)result, 0, 0, on_address, search);
    result = result < 0 ? -errno : 0;
    mnl_socket_close(netlink);
    return (int)result;
}

static int read_addresses(struct bora_interface *interface, unsigned index, sa_family_t family,
                          const char *label)
{
    int result = -EINTR;
    for (unsigned i = 0; i < DUMP_TRIES && result == -EINTR; i++) {
        *interface = (struct bora_interface){.index = index, .family = family};
        result = dump_addresses(&(struct search){interface, label});
    }
    return result;
}

static void read_link(struct bora_interface *interface)
{
    if (!if_indextoname(interface->index, interface->name) ||
        !(interface->mtu = bora_interface_mtu(interface->index))) {
        *interface = (struct bora_interface){.family = interface->family};
        return;
    }
    unsigned flags = bora_interface_flags(interface->index);
    interface->loopback = flags & IFF_LOOPBACK;
    /* Loopback carries multicast whatever its flags say. */
    interface->multicast = flags & (IFF_MULTICAST | IFF_LOOPBACK);
    interface->mac = mac_of(interface->index);
    interface->up = flags & IFF_UP;
    interface->running = flags & IFF_RUNNING;
    if (interface->family == AF_INET && interface->address_count)
        interface->subnet = (struct bora_subnet){
            .ip = interface->addresses->ip,
            .mask = (uint32_t)(UINT64_MAX << (32 - interface->addresses->prefix_length))};
}

int bora_interface_read(const char *name, sa_family_t family, unsigned last,
                        struct bora_interface *interface, struct bora_error *error)
{
    bool automatic = !strcmp(name, "auto");
    unsigned index = automatic ? 0 : if_nametoindex(name);
    index = index ? index : last;
    const char *label = strchr(name, ':') ? name : NULL;
    static const sa_family_t families[] = {AF_INET, AF_INET6};
    *interface = (struct bora_interface){0};
    int result = 0;
    for (size_t i = 0; i < 2 && result == 0 && !interface->address_count; i++) {
        if (family != AF_UNSPEC && family != families[i])
            continue;
        if (automatic ? suits_auto(index) : index)
            result = read_addresses(interface, index, families[i], label);
        if (automatic && result == 0 && !interface->address_count)
            result = read_addresses(interface, 0, families[i], NULL);
    }
    if ((errno = -result))
        return bora_fail_errno(error, "cannot list the host's addresses through netlink");
    if (!interface->address_count)
        *interface = (struct bora_interface){.index = index, .family = family ? family : AF_INET};
    read_link(interface);
    return 0;
}

static int explain_absence(const char *name, struct bora_error *error)
{
    char names[160] = "";
    struct if_nameindex *list = if_nameindex();
    size_t used = 0;
    for (const struct if_nameindex *entry = list; entry && entry->if_index; entry++) {
        bool last = used + IF_NAMESIZE + sizeof ", , ..." > sizeof names;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                                 last ? "..." : entry->if_name);
        if (last)
            break;
    }
    if (list)
        if_freenameindex(list);
    return bora_fail(error, -ENODEV, "there is no interface '%s'; this host has %s", name, names);
}

int bora_interface_explain(const char *name, sa_family_t family,
                           const struct bora_interface *interface, struct bora_error *error)
{
    const char *kind = family == AF_INET ? "IPv4" : family == AF_INET6 ? "IPv6" : "IPv4 or IPv6";
    if (interface->address_count)
        return 0;
    if (!strcmp(name, "auto"))
        return bora_fail(error, -ENODEV,
                         "no interface is running with multicast and an %s address; "
                         "udp:lo works within this host",
                         kind);
    if (!interface->index)
        return explain_absence(name, error);
    return bora_fail(error, -EADDRNOTAVAIL,
                     "interface '%s' has no %s address; bring it up and give it one", name, kind);
}

int bora_interface_find(const char *name, struct bora_interface *interface,
                        struct bora_error *error)
{
    int result = bora_interface_read(name, AF_INET, 0, interface, error);
    return result < 0 ? result : bora_interface_explain(name, AF_INET, interface, error);
}

static bool shares_prefix(const struct bora_interface_address *own, sa_family_t family,
                          const struct bora_interface_address *other)
{
    unsigned bits = own->prefix_length;
    if (family == AF_INET)
        return (uint64_t)(own->ip ^ other->ip) >> (32 - bits) == 0;
    const uint8_t *one = own->ip6.s6_addr, *two = other->ip6.s6_addr;
    return memcmp(one, two, bits / 8) == 0 &&
           (bits % 8 == 0 || (one[bits / 8] ^ two[bits / 8]) >> (8 - bits % 8) == 0);
}

bool bora_interface_is_on_link(const struct bora_interface *interface,
                               const struct bora_interface_address *address)
{
    for (unsigned i = 0; i < interface->address_count; i++)
        if (shares_prefix(&interface->addresses[i], interface->family, address))
            return true;
    return false;
}
