/* The checks of a port's NIC or interface. */
#include "pmd/xdp/port.h"
#include "api/tools/cli/doctor/doctor.h"
#include "engine/base/util.h"
#include "pmd/dpdk/pci_check.h"
#include "pmd/os/interface.h"
#include "pmd/os/interface_use.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#define MOST_STACKED 8 /* bonds, VLANs and bridges, one upon another */
#define USUAL_XDP_MTU 3000
#define VENDOR_AMAZON 0x1d0f
#define WANTED_SOCKET_BUFFER (4 << 20)

static bool routes_by_default(const char *root, const char *interface)
{
    /* Each format reads the interface of a default route, and counts the characters that it
     * matched. */
    static const char *const tables[][2] = {
        {"route", "%15s 00000000 %*s %*s %*s %*s %*s 00000000%n"},
        {"ipv6_route", "00000000000000000000000000000000 00 %*s %*s %*s %*s %*s %*s %*s %15s%n"}};
    bool found = false;
    for (size_t i = 0; i < BORA_LENGTH(tables); i++) {
        CLI_AUTO char *path = cli_format("%s/proc/net/%s", root, tables[i][0]);
        char line[256], name[IF_NAMESIZE];
        FILE *table = fopen(path, "re");
        for (int length = 0; table && !found && fgets(line, sizeof line, table); length = 0)
            found = sscanf(line, tables[i][1], name, &length) == 1 && length &&
                    !strcmp(name, interface) && strcmp(name, "lo") != 0;
        if (table)
            fclose(table);
    }
    return found;
}

/* Whether the default route uses the interface, directly or through a bond, VLAN or bridge. */
static bool carries_default_route(const char *root, const char *interface, unsigned depth)
{
    if (!*interface || depth > MOST_STACKED)
        return false;
    bool carries = routes_by_default(root, interface);
    CLI_AUTO char *pattern = cli_format("%s/sys/class/net/%s/upper_*", root, interface);
    glob_t uppers = {0};
    glob(pattern, 0, NULL, &uppers);
    for (size_t i = 0; !carries && i < uppers.gl_pathc; i++)
        carries =
            carries_default_route(root, basename(uppers.gl_pathv[i]) + strlen("upper_"), depth + 1);
    globfree(&uppers);
    return carries;
}

/* For a port that takes all of an interface's traffic. */
static void examine_route(struct cli_examination *examination, const char *name,
                          const char *interface)
{
    if (!carries_default_route(examination->root, interface, 0)) {
        cli_add_verdict(examination, "default route", CLI_OK, "%s does not carry it", name);
        return;
    }
    cli_add_verdict(examination, "default route", CLI_BROKEN,
                    "%s carries it, so this port would cut the machine off, SSH included",
                    interface);
    cli_suggest_fix(examination,
                    "use another NIC, or xdp:%s, which leaves other traffic to the kernel",
                    interface);
}

static void examine_group(struct cli_examination *examination, const struct bora_pci_device *nic)
{
    if (nic->iommu_group < 0) {
        cli_add_verdict(examination, "iommu", CLI_BROKEN, "no IOMMU covers %s", nic->address);
        cli_suggest_fix(examination,
                        "enable VT-d, AMD-Vi or the SMMU in the firmware, and boot with "
                        "intel_iommu=on iommu=pt");
    } else if (*nic->obstacle) {
        cli_add_verdict(examination, "iommu", CLI_BROKEN,
                        "%s shares group %d with %s, which %s drives", nic->address,
                        nic->iommu_group, nic->obstacle, nic->obstacle_driver);
        cli_suggest_fix(examination,
                        "move the NIC to another slot, or if the machine can spare that device: "
                        "driverctl set-override %s vfio-pci",
                        nic->obstacle);
    } else if (nic->unsafe_group) {
        cli_add_verdict(examination, "iommu", CLI_DOUBTFUL,
                        "%s is in VFIO's no-IOMMU mode, where it can write to any memory",
                        nic->address);
        cli_suggest_fix(examination, "enable the IOMMU, if the machine has one");
    } else {
        cli_add_verdict(examination, "iommu", CLI_OK, "nothing else holds group %d",
                        nic->iommu_group);
    }
}

static void examine_binding(struct cli_examination *examination, const struct bora_pci_device *nic)
{
    CLI_AUTO char *path = cli_format("%s/dev/vfio/%s%d", examination->root,
                                     nic->unsafe_group ? "noiommu-" : "", nic->iommu_group);
    if (strcmp(nic->driver, "vfio-pci") != 0) {
        cli_add_verdict(examination, "driver", CLI_BROKEN, "%s is bound to %s, not vfio-pci",
                        nic->address, *nic->driver ? nic->driver : "no driver");
        if (carries_default_route(examination->root, nic->interface, 0))
            cli_suggest_fix(examination, "leave it so while %s carries the default route",
                            nic->interface);
        else
            cli_suggest_fix(examination, "driverctl set-override %s vfio-pci", nic->address);
    } else if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) < 0) {
        cli_add_verdict(examination, "driver", CLI_BROKEN, "this user cannot open %s: %m",
                        path + strlen(examination->root));
        cli_suggest_fix(examination, "give it to a group of yours, with the udev rule "
                                     "SUBSYSTEM==\"vfio\", GROUP=\"NAME\", MODE=\"0660\"");
    } else {
        cli_add_verdict(examination, "driver", CLI_OK, "%s is bound to vfio-pci", nic->address);
    }
}

static void examine_node(struct cli_examination *examination, const char *name, int node)
{
    const char *root = examination->root;
    cpu_set_t near = bora_cpus_of_node(root, node), online = bora_cpus_online(root);
    if (!CPU_COUNT(&near) || bora_cpus_include(near, online)) {
        cli_add_verdict(examination, "numa", CLI_OK, "%s is as near to one CPU as to any other",
                        name);
        return;
    }
    cpu_set_t far = bora_cpus_without(examination->pinned, near);
    if (CPU_COUNT(&examination->pinned) && !CPU_COUNT(&far)) {
        cli_add_verdict(examination, "numa", CLI_OK, "%s and the workers are on node %d", name,
                        node);
        return;
    }
    if (CPU_COUNT(&far))
        cli_add_verdict(examination, "numa", CLI_DOUBTFUL, "%s is on node %d, and CPU %s is not",
                        name, node, cli_list_cpus(far).text);
    else
        cli_add_verdict(examination, "numa", CLI_DOUBTFUL,
                        "%s is on node %d, and the workers may run on any", name, node);
    cli_suggest_fix(examination, "choose worker_cpus from %s", cli_list_cpus(near).text);
}

static void examine_multicast(struct cli_examination *examination, const char *name, bool carried,
                              bool switchable)
{
    if (carried) {
        cli_add_verdict(examination, "multicast", CLI_OK, "%s carries it", name);
    } else if (examination->options.peers) {
        cli_add_verdict(examination, "multicast", CLI_OK,
                        "%s has none, and finds only the listed peers", name);
    } else {
        cli_add_verdict(examination, "multicast", CLI_DOUBTFUL,
                        "%s has none, so no other host will be found", name);
        if (switchable)
            cli_suggest_fix(examination,
                            "ip link set %s multicast on, or list the hosts in BORA_PEERS", name);
        else
            cli_suggest_fix(examination, "list the hosts in BORA_PEERS");
    }
}

/* Checks a NIC that stays with its kernel driver. */
static void examine_kept_interface(struct cli_examination *examination,
                                   const struct bora_pci_device *nic, uint32_t ip)
{
    if (!(bora_sysfs_number(IFF_UP, "%s/sys/class/net/%s/flags", examination->root,
                            nic->interface) &
          IFF_UP)) {
        cli_add_verdict(examination, "interface", CLI_BROKEN, "%s is down", nic->interface);
        cli_suggest_fix(examination, "ip link set %s up", nic->interface);
    } else if (bora_kernel_has_address(ip)) {
        cli_add_verdict(examination, "interface", CLI_BROKEN, "the kernel has the port's address");
        cli_suggest_fix(examination, "give ip= another, or use xdp:%s", nic->interface);
    } else {
        cli_add_verdict(examination, "interface", CLI_OK, "%s keeps its own traffic",
                        nic->interface);
    }
}

static void examine_nic(struct cli_examination *examination, const struct bora_spec *port)
{
    const char *address = port->target;
    struct bora_pci_device nic;
    if (!bora_pci_read(examination->root, address, &nic) || !nic.ethernet) {
        cli_add_verdict(examination, "device", CLI_BROKEN, "there is no Ethernet device at %s",
                        address);
        cli_suggest_fix(examination, "'bora doctor --port shm' lists the NICs");
        return;
    }
    cli_add_verdict(examination, "device", CLI_OK, "%s is a %04x:%04x", address, nic.vendor_id,
                    nic.device_id);
    if (bora_pci_keeps_driver(&nic)) {
        examine_kept_interface(examination, &nic, port->subnet.ip);
        cli_add_verdict(examination, "iommu", CLI_UNNEEDED, "%s does not use VFIO", address);
        cli_add_verdict(examination, "driver", CLI_OK, "%s keeps %s", address, nic.driver);
    } else {
        examine_route(examination, address, nic.interface);
        examine_group(examination, &nic);
        examine_binding(examination, &nic);
    }
    examine_multicast(examination, address, nic.vendor_id != VENDOR_AMAZON, false);
    examine_node(examination, address, nic.node);
}

static void examine_interface_node(struct cli_examination *examination, const char *name)
{
    examine_node(examination, name,
                 (int)bora_sysfs_number(BORA_NO_NODE, "%s/sys/class/net/%s/device/numa_node",
                                        examination->root, name));
}

static void examine_socket_buffers(struct cli_examination *examination)
{
    long long most = bora_sysfs_number(-1, "%s/proc/sys/net/core/rmem_max", examination->root);
    if (most < 0 || most >= WANTED_SOCKET_BUFFER)
        return;
    cli_add_verdict(examination, "socket buffers", CLI_DOUBTFUL,
                    "without CAP_NET_ADMIN they hold %lld KB, which a large sample can overflow",
                    most >> 10);
    cli_suggest_fix(examination, "sysctl net.core.rmem_max=%d", 2 * WANTED_SOCKET_BUFFER);
}

static void examine_xdp_mtu(struct cli_examination *examination, const char *name, unsigned index)
{
    uint32_t mtu = bora_interface_mtu(index);
    if (mtu <= USUAL_XDP_MTU || !bora_interface_is_ethernet(index))
        return;
    cli_add_verdict(examination, "mtu", CLI_DOUBTFUL,
                    "many drivers run no XDP program with an MTU of %u", mtu);
    cli_suggest_fix(examination, "ip link set %1$s mtu 1500, or use udp:%1$s", name);
}

static void examine_queues(struct cli_examination *examination, const char *name, unsigned index)
{
    examine_xdp_mtu(examination, name, index);
    struct bora_interface_queues queues = bora_interface_queues(index);
    unsigned count = (unsigned)bora_min(queues.receive, queues.transmit);
    unsigned workers = examination->options.worker_count;
    if (!bora_interface_is_ethernet(index)) {
        cli_add_verdict(examination, "queues", CLI_BROKEN, "XDP needs Ethernet, and %s is not",
                        name);
        cli_suggest_fix(examination, "use udp:%s", name);
    } else if (count < workers) {
        cli_add_verdict(examination, "queues", CLI_BROKEN, "%s has %u for %u workers", name, count,
                        workers);
        cli_suggest_fix(examination, "ethtool -L %s combined %u, or use fewer workers", name,
                        workers);
    } else {
        cli_add_verdict(examination, "queues", CLI_OK, "%s has one for each worker", name);
    }
}

/* Checks an interface whose address belongs to the kernel. */
static void examine_interface(struct cli_examination *examination, const struct bora_spec *port)
{
    struct bora_interface interface;
    struct bora_error error;
    sa_family_t family = port->kind == BORA_SPEC_XDP ? AF_INET : port->family;
    if (bora_interface_read(port->target, family, 0, &interface, &error) < 0 ||
        bora_interface_explain(port->target, family, &interface, &error) < 0) {
        cli_add_verdict(examination, "interface", CLI_BROKEN, "%s", error.text);
        cli_suggest_fix(examination, "name one that has an address in 'ip -brief address'");
        return;
    }
    if (!bora_interface_is_running(interface.index)) {
        cli_add_verdict(examination, "interface", CLI_BROKEN, "%s is down, or has no carrier",
                        interface.name);
        cli_suggest_fix(examination, "ip link set %s up, and check its cable", interface.name);
    } else if (interface.family == AF_INET6) {
        char text[INET6_ADDRSTRLEN];
        cli_add_verdict(examination, "interface", CLI_OK, "%s is up, on IPv6 as %s", interface.name,
                        inet_ntop(AF_INET6, &interface.addresses->ip6, text, sizeof text));
    } else {
        cli_add_verdict(examination, "interface", CLI_OK, "%s is up, as " BORA_IP_FORMAT,
                        interface.name, BORA_IP_PARTS(interface.subnet.ip));
    }
    if (port->kind == BORA_SPEC_XDP)
        examine_queues(examination, interface.name, interface.index);
    if (interface.loopback) {
        cli_add_verdict(examination, "multicast", CLI_UNNEEDED,
                        "%s reaches this host only; name an interface to reach others", port->name);
        return;
    }
    examine_multicast(examination, interface.name, interface.multicast, true);
    examine_interface_node(examination, interface.name);
    if (port->kind == BORA_SPEC_UDP)
        examine_socket_buffers(examination);
}

static void examine_af_xdp(struct cli_examination *examination, const struct bora_spec *port)
{
    char name[IF_NAMESIZE] = "";
    const char *key = strstr(port->driver_args, ",iface=");
    if (!key || sscanf(key, ",iface=%15[^,]", name) != 1 || !if_nametoindex(name)) {
        cli_add_verdict(examination, "interface", CLI_BROKEN, "there is no interface '%s'", name);
        cli_suggest_fix(examination, "give iface= one of those in 'ip link'");
        return;
    }
    if (!strstr(port->driver_args, ",xdp_prog=")) {
        examine_route(examination, name, name);
        if (!carries_default_route(examination->root, name, 0) &&
            bora_interface_is_in_use(if_nametoindex(name))) {
            cli_add_verdict(examination, "interface", CLI_BROKEN,
                            "the kernel is using %s, and would lose all its traffic", name);
            cli_suggest_fix(examination, "use xdp:%s, or an interface with no address", name);
        }
    }
    examine_queues(examination, name, if_nametoindex(name));
    examine_interface_node(examination, name);
}

void cli_examine_port(struct cli_examination *examination, const struct bora_spec *port)
{
#ifdef BORA_XDP_LEFT_OUT
    if (port->kind == BORA_SPEC_XDP) {
        cli_add_verdict(examination, "build", CLI_BROKEN, BORA_XDP_LEFT_OUT);
        cli_suggest_fix(examination, "use udp:%s", port->target);
    }
#endif
    if (port->kind == BORA_SPEC_PCI)
        examine_nic(examination, port);
    else if (port->kind == BORA_SPEC_UDP || port->kind == BORA_SPEC_XDP)
        examine_interface(examination, port);
    else if (cli_is_vdev(port, "net_af_xdp"))
        examine_af_xdp(examination, port);
}

void cli_examine_nics(struct cli_examination *examination)
{
    struct bora_pci_device *nics = NULL;
    unsigned count = 0;
    for (unsigned capacity = 0; count == capacity;) {
        capacity = 2 * capacity + 16;
        nics = cli_need(reallocarray(nics, capacity, sizeof *nics));
        count = bora_pci_list_ethernet(examination->root, nics, capacity);
    }
    for (const struct bora_pci_device *nic = nics; nic < nics + count; nic++)
        cli_add_verdict(
            examination, "device", CLI_UNNEEDED, "pci:%s has %s%s%s, %s%s", nic->address,
            *nic->driver ? nic->driver : "no driver", *nic->interface ? " as " : "", nic->interface,
            nic->iommu_group < 0 ? "no IOMMU" : "an IOMMU group",
            carries_default_route(examination->root, nic->interface, 0) ? ", and the default route"
                                                                        : "");
    free(nics);
}
