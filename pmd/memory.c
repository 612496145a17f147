#include "pmd/memory.h"

#include <linux/mempolicy.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_NODES 1024

void bora_memory_settle(void *memory, size_t size)
{
    int policy = MPOL_DEFAULT;
    unsigned long nodes[MAX_NODES / 64] = {0};
    syscall(SYS_get_mempolicy, &policy, nodes, MAX_NODES + 1UL, NULL, 0UL);
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    if (policy == MPOL_PREFERRED)
        syscall(SYS_mbind, (char *)memory - lead, lead + size, (unsigned long)policy, nodes,
                MAX_NODES + 1UL, (unsigned long)MPOL_MF_MOVE);
}

static char *map(size_t size, int protection, int page_advice)
{
    char *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* Both are only advice. Without the second, a fork would make every page fault again. */
    madvise(memory, size, page_advice);
    madvise(memory, size, MADV_DONTFORK);
    bora_memory_settle(memory, size);
    return memory;
}

/* Under mlockall() the kernel fills a mapping as soon as it is accessible, unless it is locked on
 * fault. Only a locked mapping refuses MADV_DONTNEED. */
void *bora_memory_map_quickly(size_t size)
{
    char *memory = map(size, PROT_NONE, MADV_HUGEPAGE);
    if (!memory)
        return NULL;
    if (madvise(memory, size, MADV_DONTNEED) < 0)
        mlock2(memory, size, MLOCK_ONFAULT);
    if (mprotect(memory, size, PROT_READ | PROT_WRITE) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

void *bora_memory_map_sparse(size_t size)
{
    return map(size, PROT_READ | PROT_WRITE, MADV_NOHUGEPAGE);
}

void *bora_memory_map(size_t size)
{
    char *memory = map(size, PROT_READ | PROT_WRITE, MADV_HUGEPAGE);
    if (!memory)
        return NULL;
    size_t page = (size_t)getpagesize();
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 0;
    return memory;
}

void bora_memory_unmap(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

static void for_each_mapping(const char *name, int (*act)(void *start, size_t size))
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        char *start, *end;
        if (strstr(line, name) && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            act(start, (size_t)(end - start));
    }
    fclose(maps);
}

int bora_memory_fill(void *start, size_t size)
{
    return madvise(start, size, MADV_POPULATE_WRITE);
}

void bora_memory_populate(const char *name)
{
    for_each_mapping(name, bora_memory_fill);
}

void bora_memory_unmap_named(const char *name)
{
    for_each_mapping(name, munmap);
}
