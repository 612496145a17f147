#include "pmd/os/numa.h"

#include <limits.h>
#include <numaif.h>

#define MAX_NODES 1024
#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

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
