#include "pmd/os/sysfs.h"

#include "pmd/os/error.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "%s/sys/bus/pci/devices/"
#define CPUS "%s/sys/devices/system/cpu/"
#define NODES "%s/sys/devices/system/node/"
#define CLASS_ETHERNET 0x0200
#define HEX "%*[0-9a-fA-F]"

bool bora_sysfs_text(char *text, size_t capacity, const char *format, ...)
{
    char path[PATH_MAX];
    BORA_FORMAT_INTO(path, sizeof path, format);
    FILE *file = fopen(path, "re");
    bool got = file && fgets(text, (int)capacity, file);
    text[got ? strcspn(text, "\n") : 0] = '\0';
    if (file)
        fclose(file);
    return got;
}

long long bora_sysfs_number(long long fallback, const char *format, ...)
{
    char path[PATH_MAX], text[32], *end;
    BORA_FORMAT_INTO(path, sizeof path, format);
    bora_sysfs_text(text, sizeof text, "%s", path);
    long long number = strtoll(text, &end, 0);
    return end == text ? fallback : number;
}

/* The paths that match, in order. The caller frees them with globfree(). */
__attribute__((format(printf, 1, 2))) static glob_t find(const char *format, ...)
{
    char pattern[PATH_MAX];
    BORA_FORMAT_INTO(pattern, sizeof pattern, format);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

/* The last part of the target of one of a device's links; empty if it has no such link. */
static void read_link_name(char *name, size_t capacity, const char *root, const char *address,
                           const char *link)
{
    char path[PATH_MAX], target[PATH_MAX] = "";
    snprintf(path, sizeof path, DEVICES "%s/%s", root, address, link);
    bool linked = readlink(path, target, sizeof target - 1) > 0;
    snprintf(name, capacity, "%s", linked ? basename(target) : "");
}

bool bora_pci_parse_address(const char *text, char address[static BORA_PCI_ADDRESS_SIZE])
{
    char full[BORA_PCI_ADDRESS_SIZE + 1];
    int length = snprintf(full, sizeof full, "%s%s",
                          strchr(text, ':') == strrchr(text, ':') ? "0:" : "", text);
    int used = 0;
    sscanf(full, HEX ":" HEX ":" HEX ".%*1[0-7]%n", &used);
    if (used != length || length >= BORA_PCI_ADDRESS_SIZE)
        return false;
    char *rest;
    unsigned long domain = strtoul(full, &rest, 16);
    unsigned long bus = strtoul(rest + 1, &rest, 16);
    unsigned long slot = strtoul(rest + 1, &rest, 16);
    return domain <= UINT32_MAX && bus < 256 && slot < 32 &&
           snprintf(address, BORA_PCI_ADDRESS_SIZE, "%04lx:%02lx:%02lx.%c", domain, bus, slot,
                    rest[1]) < BORA_PCI_ADDRESS_SIZE;
}

/* Drivers that do no DMA of their own. */
static bool suits_vfio(const char *driver)
{
    return !*driver || strstr(driver, "vfio") || !strcmp(driver, "pci-stub") ||
           !strcmp(driver, "pcieport");
}

static void read_group(const char *root, struct bora_pci_device *device)
{
    char name[32];
    read_link_name(name, sizeof name, root, device->address, "iommu_group");
    device->iommu_group = *name ? (int)strtol(name, NULL, 10) : -1;
    bora_sysfs_text(name, sizeof name, DEVICES "%s/iommu_group/name", root, device->address);
    device->unsafe_group = !strcmp(name, "vfio-noiommu");

    glob_t members = find(DEVICES "%s/iommu_group/devices/*", root, device->address);
    for (size_t i = 0; i < members.gl_pathc && !*device->obstacle; i++) {
        const char *other = basename(members.gl_pathv[i]);
        read_link_name(name, sizeof name, root, other, "driver");
        if (suits_vfio(name) || !strcmp(other, device->address))
            continue;
        snprintf(device->obstacle, sizeof device->obstacle, "%s", other);
        snprintf(device->obstacle_driver, sizeof device->obstacle_driver, "%s", name);
    }
    globfree(&members);
}

bool bora_pci_read(const char *root, const char *address, struct bora_pci_device *device)
{
    long long class = bora_sysfs_number(-1, DEVICES "%s/class", root, address);
    *device = (struct bora_pci_device){
        .vendor_id = (uint16_t)bora_sysfs_number(0, DEVICES "%s/vendor", root, address),
        .device_id = (uint16_t)bora_sysfs_number(0, DEVICES "%s/device", root, address),
        .ethernet = class / 256 == CLASS_ETHERNET,
        .node = (int)bora_sysfs_number(BORA_NO_NODE, DEVICES "%s/numa_node", root, address),
    };
    snprintf(device->address, sizeof device->address, "%s", address);
    read_link_name(device->driver, sizeof device->driver, root, address, "driver");
    read_group(root, device);

    /* virtio's interfaces hang from a child device. */
    static const char *const places[] = {"net/*", "virtio*/net/*"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        glob_t found = find(DEVICES "%s/%s", root, address, places[i]);
        if (found.gl_pathc)
            snprintf(device->interface, sizeof device->interface, "%s",
                     basename(found.gl_pathv[0]));
        globfree(&found);
    }
    return class >= 0;
}

unsigned bora_pci_list_ethernet(const char *root, struct bora_pci_device *devices,
                                unsigned capacity)
{
    glob_t all = find(DEVICES "*", root);
    unsigned count = 0;
    for (size_t i = 0; i < all.gl_pathc && count < capacity; i++)
        if (bora_pci_read(root, basename(all.gl_pathv[i]), &devices[count]))
            count += devices[count].ethernet;
    globfree(&all);
    return count;
}

struct bora_hugepages bora_hugepages_read(const char *root, int node)
{
    glob_t sizes = node == BORA_NO_NODE ? find("%s/sys/kernel/mm/hugepages/hugepages-*kB", root)
                                        : find(NODES "node%d/hugepages/hugepages-*kB", root, node);
    struct bora_hugepages pages = {0};
    for (size_t i = 0; i < sizes.gl_pathc; i++) {
        const char *path = sizes.gl_pathv[i];
        uint64_t size = strtoull(strrchr(path, '-') + 1, NULL, 10) << 10;
        pages.total += size * (uint64_t)bora_sysfs_number(0, "%s/nr_hugepages", path);
        pages.free += size * (uint64_t)bora_sysfs_number(0, "%s/free_hugepages", path);
    }
    globfree(&sizes);
    return pages;
}

__attribute__((format(printf, 1, 2))) static cpu_set_t read_cpus(const char *format, ...)
{
    char path[PATH_MAX], text[5 * CPU_SETSIZE];
    BORA_FORMAT_INTO(path, sizeof path, format);
    bora_sysfs_text(text, sizeof text, "%s", path);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (char *rest = text; *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
        unsigned long cpu = strtoul(rest, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : cpu;
        for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    }
    return cpus;
}

cpu_set_t bora_cpus_online(const char *root)
{
    return read_cpus(CPUS "online", root);
}

cpu_set_t bora_cpus_isolated(const char *root)
{
    return read_cpus(CPUS "isolated", root);
}

cpu_set_t bora_cpus_tickless(const char *root)
{
    return read_cpus(CPUS "nohz_full", root);
}

cpu_set_t bora_cpus_of_node(const char *root, int node)
{
    return read_cpus(NODES "node%d/cpulist", root, node);
}

cpu_set_t bora_cpus_of_core(const char *root, unsigned cpu)
{
    cpu_set_t cpus = read_cpus(CPUS "cpu%u/topology/thread_siblings_list", root, cpu);
    CPU_SET(cpu, &cpus);
    return cpus;
}

int bora_node_of_cpu(const char *root, unsigned cpu)
{
    glob_t nodes = find(NODES "node[0-9]*", root);
    int found = BORA_NO_NODE;
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        int node = (int)strtol(basename(nodes.gl_pathv[i]) + strlen("node"), NULL, 10);
        cpu_set_t cpus = bora_cpus_of_node(root, node);
        found = CPU_ISSET(cpu, &cpus) ? node : found;
    }
    globfree(&nodes);
    return found;
}

void bora_cpus_print(char *text, size_t capacity, const cpu_set_t *cpus)
{
    size_t length = 0;
    *text = '\0';
    for (int cpu = 0; cpu < CPU_SETSIZE && length < capacity; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        int first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        length +=
            (size_t)snprintf(text + length, capacity - length, first == cpu ? "%s%d" : "%s%d-%d",
                             length ? "," : "", first, cpu);
    }
}
