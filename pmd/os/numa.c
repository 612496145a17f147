#include "pmd/os/numa.h"

#include "pmd/port/spec.h"

#include <limits.h>
#include <numaif.h>
#include <string.h>

#define MAX_NODES 1024
#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

static int node_of(const char *root, const struct bora_spec *spec)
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
        node = node_of(root, &members[i]);
    return node;
}

bool bora_numa_is_unset(void)
{
    int policy;
    return get_mempolicy(&policy, NULL, 0, NULL, 0) == 0 && policy == MPOL_DEFAULT;
}

bool bora_numa_enter(int node)
{
    if (node < 0 || node >= MAX_NODES || !bora_numa_is_unset())
        return false;
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    nodes[(unsigned)node / WORD_BITS] = 1UL << (unsigned)node % WORD_BITS;
    return set_mempolicy(MPOL_PREFERRED, nodes, MAX_NODES + 1) == 0;
}

void bora_numa_leave(bool was_unset)
{
    if (was_unset)
        set_mempolicy(MPOL_DEFAULT, NULL, 0);
}
