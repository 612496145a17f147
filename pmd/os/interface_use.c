#include "pmd/os/interface_use.h"

#include "pmd/os/fd.h"
#include "pmd/os/sysfs.h"

#include <glob.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdio.h>

static bool is_ip_address(const struct sockaddr *address)
{
    if (address && address->sa_family == AF_INET6)
        return !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return address && address->sa_family == AF_INET;
}

/* True also if the kernel's addresses cannot be listed. */
static bool has_address(unsigned index)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return true;
    bool found = false;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        found |= is_ip_address(entry->ifa_addr) && if_nametoindex(entry->ifa_name) == index;
    freeifaddrs(list);
    return found;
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
    return has_address(index) || has_upper(index);
}

/* IP_MULTICAST_IF accepts only an address of this host's. */
bool bora_kernel_has_address(uint32_t ip)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct in_addr address = {htonl(ip)};
    bool own = ip && setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &address, sizeof address) == 0;
    bora_fd_close(fd);
    return own;
}
