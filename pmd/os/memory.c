#include "pmd/os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mempolicy.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_NODES 1024

void bora_memory_bind_to_node(void *memory, size_t size)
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
    bora_memory_bind_to_node(memory, size);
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

/* On Linux, MS_INVALIDATE does nothing but fail on locked memory. */
bool bora_memory_is_locked(void *page)
{
    return msync(page, 1, MS_INVALIDATE) < 0 && errno == EBUSY;
}

void bora_memory_touch(void *memory, size_t size)
{
    size_t page = (size_t)getpagesize();
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 0;
}

void *bora_memory_map(size_t size)
{
    char *memory = map(size, PROT_READ | PROT_WRITE, MADV_HUGEPAGE);
    if (memory)
        bora_memory_touch(memory, size);
    return memory;
}

int bora_memory_create_file(size_t size)
{
    int fd = memfd_create("bora", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, (off_t)size) == 0)
        return fd;
    close(fd);
    return -1;
}

bool bora_memory_seal_file(int fd, bool read_only)
{
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (read_only ? F_SEAL_FUTURE_WRITE : 0);
    return fcntl(fd, F_ADD_SEALS, seals) == 0;
}

/* The seal is checked first, since only then can the size be relied on. A file of huge pages is
 * refused, because those can run out when touched. */
size_t bora_memory_sealed_size(int fd)
{
    int seals = fcntl(fd, F_GET_SEALS);
    struct stat file;
    struct statfs system;
    bool safe = seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &file) == 0 &&
                fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
    return safe ? (size_t)file.st_size : 0;
}

void *bora_memory_map_file(void *at, size_t size, int protection, int fd)
{
    void *memory = mmap(at, size, protection, MAP_SHARED | (at ? MAP_FIXED : 0), fd, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTFORK);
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
