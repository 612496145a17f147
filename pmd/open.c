#include "pmd/open.h"

#include "pmd/dpdk/ethdev.h"
#include "pmd/multi/port.h"
#include "pmd/os/sysfs.h"
#include "pmd/port/ip6.h"
#include "pmd/share/guest.h"
#include "pmd/share/owner.h"
#include "pmd/shm/port.h"
#include "pmd/udp/port.h"
#include "pmd/xdp/port.h"

#include <errno.h>
#include <string.h>

#ifdef BORA_XDP_LEFT_OUT
int bora_xdp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error)
{
    (void)config, (void)opened;
    return bora_fail(error, -ENOTSUP, BORA_XDP_LEFT_OUT "; use udp:%s", spec->target);
}
#endif

#define DPDK_KEYS "ip, gateway, mtu, vlan, speed, "
#define SHARE_KEYS "group, ring, share"

const struct bora_port_kind bora_port_kinds[BORA_SPEC_KIND_COUNT] = {
    [BORA_SPEC_SHM] = {"shm", "shm", "group, ring, name", bora_shm_open},
    [BORA_SPEC_UDP] = {"udp", "udp:IFACE", "speed, family", bora_udp_open, .costly_to_poll = true},
    [BORA_SPEC_XDP] = {"xdp", "xdp:IFACE", "speed, " SHARE_KEYS, bora_xdp_open},
    [BORA_SPEC_VIA] = {"via", "via:NAME", "group, wait", bora_guest_open},
    [BORA_SPEC_PCI] = {"pci", "pci:ADDRESS,...", DPDK_KEYS SHARE_KEYS, bora_ethdev_open},
    [BORA_SPEC_MEMIF] = {"memif", "memif:PATH,...", DPDK_KEYS "role, mac, " SHARE_KEYS,
                         bora_ethdev_open},
    [BORA_SPEC_VDEV] = {"vdev", "vdev:DRIVER,...", DPDK_KEYS SHARE_KEYS, bora_ethdev_open},
};

static int open_spec(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **port, struct bora_error *error)
{
    if (config->queue_count < 1 || config->queue_count > BORA_MAX_QUEUES)
        return bora_fail(error, -EINVAL, "a port has 1 to %d queues, not %u", BORA_MAX_QUEUES,
                         config->queue_count);
    bool owns = *spec->share && spec->kind != BORA_SPEC_VIA && spec->kind != BORA_SPEC_SHM;
    struct bora_port *inner = NULL;
    int result = bora_port_kinds[spec->kind].open(spec, config, owns ? &inner : port, error);
    if (result == 0 && owns)
        result = bora_owner_open(spec, config, inner, port, error);
    if (result == 0 && config->no_multicast && !bora_stays_on_host(*port))
        (*port)->multicast = false;
    return result;
}

/* Interfaces can have the same link-local IPv6 address, as the VLANs of one NIC do. */
static bool have_same_address(const struct bora_port *one, const struct bora_port *other)
{
    return !one->host_local && one->ip && one->ip == other->ip &&
           (!bora_ip_is_ip6_host(one->ip) || !strcmp(one->name, other->name));
}

/* Returns the new member, or NULL with `result` set. */
static struct bora_port *open_member(const struct bora_spec *spec,
                                     const struct bora_port_config *config,
                                     struct bora_port *const *others, unsigned index, int *result,
                                     struct bora_error *error)
{
    struct bora_error cause;
    struct bora_port_config own = *config;
    struct bora_port *member = NULL;
    own.seed += index;
    for (unsigned i = 0; i < BORA_MAX_MEMBERS; i++)
        own.ip6 = others[i] && others[i]->ip6 ? others[i]->ip6 : own.ip6;
    *result = open_spec(spec, &own, &member, &cause);
    for (unsigned i = 0; member && i < BORA_MAX_MEMBERS; i++) {
        if (others[i] && have_same_address(others[i], member)) {
            *result = bora_fail(&cause, -EINVAL, "it has the address of %s", others[i]->name);
            member->ops->close(member);
            member = NULL;
        }
    }
    if (!member)
        bora_fail(error, *result, "%s: %s", spec->name, cause.text);
    return member;
}

int bora_port_open(const struct bora_port_config *config, struct bora_port **port,
                   struct bora_error *error)
{
    struct bora_spec specs[BORA_MAX_MEMBERS];
    int count = bora_specs_parse(config->spec, specs, error);
    if (count < 0)
        return count;
    struct bora_port *members[BORA_MAX_MEMBERS] = {0};
    struct bora_port_config common = *config;
    common.host_only = true;
    for (int i = 0; i < count; i++)
        common.host_only &= specs[i].kind == BORA_SPEC_SHM || !strcmp(specs[i].name, "udp:lo");
    unsigned costly = 0;
    int result = 0;
    /* Two passes, the first for NICs: the first DPDK port decides whether the EAL has hugepages. */
    for (unsigned turn = 0; result == 0 && turn < 2 * (unsigned)count; turn++) {
        unsigned i = turn % (unsigned)count;
        if (!members[i] && (turn != i || specs[i].kind == BORA_SPEC_PCI))
            members[i] = open_member(&specs[i], &common, members, i, &result, error);
        costly |= (unsigned)bora_port_kinds[specs[i].kind].costly_to_poll << i;
    }
    for (int i = count; result < 0 && i-- > 0;)
        if (members[i])
            members[i]->ops->close(members[i]);
    if (result < 0)
        return result;
    if (count > 1)
        return bora_multi_open(members, (unsigned)count, costly, port, error);
    *port = members[0];
    return 0;
}

static int numa_node_of(const char *root, const struct bora_spec *spec)
{
    struct bora_pci_device device;
    if (spec->kind == BORA_SPEC_PCI)
        return bora_pci_read(root, spec->target, &device) ? device.node : BORA_NO_NODE;
    if (spec->kind != BORA_SPEC_UDP && spec->kind != BORA_SPEC_XDP)
        return BORA_NO_NODE;
    return (int)bora_sysfs_number(BORA_NO_NODE, "%s/sys/class/net/%s/device/numa_node", root,
                                  spec->target);
}

int bora_spec_numa_node(const char *root, const char *spec)
{
    char nodes[32];
    bora_sysfs_text(nodes, sizeof nodes, "%s/sys/devices/system/node/online", root);
    if (!strpbrk(nodes, ",-"))
        return BORA_NO_NODE;
    struct bora_spec members[BORA_MAX_MEMBERS];
    int count = bora_specs_parse(spec, members, &(struct bora_error){""}), node = BORA_NO_NODE;
    for (int i = 0; i < count && node == BORA_NO_NODE; i++)
        node = numa_node_of(root, &members[i]);
    return node;
}
