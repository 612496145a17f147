#include "pmd/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *map(size_t size, int page_advice)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* Both are only advice. Without the second, a fork would make every page fault again. */
    madvise(memory, size, page_advice);
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

void *bora_memory_map_sparse(size_t size)
{
    return map(size, MADV_NOHUGEPAGE);
}

void *bora_memory_map(size_t size)
{
    char *memory = map(size, MADV_HUGEPAGE);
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

void bora_memory_populate(const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        char *start, *end;
        if (strstr(line, name) && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            madvise(start, (size_t)(end - start), MADV_POPULATE_WRITE);
    }
    fclose(maps);
}
