#include "pmd/os/interface_use.h"

#include "pmd/os/sysfs.h"

#include <glob.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdio.h>

static int family_of(const struct ifaddrs *entry)
{
    return entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
}

static bool is_assigned_to(const struct ifaddrs *entry, uint32_t index)
{
    if (family_of(entry) == AF_PACKET || if_nametoindex(entry->ifa_name) != index)
        return false;
    if (family_of(entry) == AF_INET6)
        return !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr);
    return family_of(entry) == AF_INET;
}

static bool is_address(const struct ifaddrs *entry, uint32_t ip)
{
    return family_of(entry) == AF_INET &&
           ((const struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr == htonl(ip);
}

/* How many of the kernel's addresses pass the test; -1 if they cannot be listed. */
static int count_addresses(bool (*passes)(const struct ifaddrs *, uint32_t), uint32_t argument)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return -1;
    int count = 0;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        count += passes(entry, argument);
    freeifaddrs(list);
    return count;
}

static bool has_upper(unsigned index)
{
    char name[IF_NAMESIZE], pattern[64];
    /* The sysfs that is mounted may be another network namespace's. */
    if (!if_indextoname(index, name) ||
        bora_sysfs_number(0, "/sys/class/net/%s/ifindex", name) != index)
        return false;
    snprintf(pattern, sizeof pattern, "/sys/class/net/%s/upper_*", name);
    glob_t uppers = {0};
    bool found = glob(pattern, 0, NULL, &uppers) == 0;
    globfree(&uppers);
    return found;
}

bool bora_interface_is_in_use(unsigned index)
{
    return count_addresses(is_assigned_to, index) != 0 || has_upper(index);
}

bool bora_kernel_has_address(uint32_t ip)
{
    return count_addresses(is_address, ip) > 0;
}
