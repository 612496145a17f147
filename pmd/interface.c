#include "pmd/interface.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool query(unsigned index, unsigned long what, struct ifreq *request)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool answered = if_indextoname(index, request->ifr_name) && ioctl(fd, what, request) == 0;
    close(fd);
    return answered;
}

bool bora_interface_is_running(unsigned index)
{
    struct ifreq request = {0};
    return query(index, SIOCGIFFLAGS, &request) && request.ifr_flags & IFF_RUNNING;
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
    /* These state a speed that nothing holds them to. */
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

static uint32_t ip_of(const struct sockaddr *address)
{
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

static bool matches(const struct ifaddrs *entry, const char *name)
{
    if (!entry->ifa_addr || entry->ifa_addr->sa_family != AF_INET)
        return false;
    if (strcmp(name, "auto") != 0)
        return !strcmp(name, entry->ifa_name);
    unsigned wanted = IFF_RUNNING | IFF_MULTICAST;
    return (entry->ifa_flags & (wanted | IFF_LOOPBACK)) == wanted;
}

static int explain_absence(const char *name, struct bora_error *error)
{
    if (!strcmp(name, "auto"))
        return bora_fail(error, -ENODEV,
                         "no interface is running with multicast and an IPv4 address; "
                         "udp:lo works within this host");
    if (!if_nametoindex(name))
        return bora_fail(error, -ENODEV, "there is no interface '%s'; 'ip link' lists them", name);
    return bora_fail(error, -EADDRNOTAVAIL,
                     "interface '%s' has no IPv4 address; bring it up and give it one", name);
}

int bora_interface_find(const char *name, struct bora_interface *interface,
                        struct bora_error *error)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return bora_fail_errno(error, "cannot list the interfaces");
    const struct ifaddrs *entry = list;
    while (entry && !matches(entry, name))
        entry = entry->ifa_next;
    if (!entry) {
        freeifaddrs(list);
        return explain_absence(name, error);
    }
    *interface = (struct bora_interface){
        .index = if_nametoindex(entry->ifa_name),
        .subnet = {.ip = ip_of(entry->ifa_addr), .mask = ip_of(entry->ifa_netmask)},
        .loopback = entry->ifa_flags & IFF_LOOPBACK,
        /* Loopback carries multicast whatever its flags say. */
        .multicast = entry->ifa_flags & (IFF_MULTICAST | IFF_LOOPBACK),
    };
    snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
    freeifaddrs(list);
    interface->mtu = bora_interface_mtu(interface->index);
    return interface->mtu ? 0 : explain_absence(name, error);
}
