#include "pmd/port/region.h"

#include "pmd/os/fd.h"
#include "pmd/os/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

_Static_assert(offsetof(struct bora_region, returns) == 0, "bora_region_of() relies on it");

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

static bool is_below(int resource, rlim_t amount)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && amount < limit.rlim_cur;
}

/* Touching a page that cannot be had is fatal, so that is only the fallback for kernels
 * before 5.14. */
static bool make_resident(void *memory, size_t size)
{
    bora_memory_bind_to_node(memory, size);
    if (bora_memory_fill(memory, size) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    bora_memory_touch(memory, size);
    return true;
}

/* The upper half of the descriptors is left to the application. */
static bool create_shared(struct bora_region *region)
{
    int fd = is_below(RLIMIT_FSIZE, region->size) ? bora_memory_create_file(region->size) : -1;
    if (fd < 0)
        return false;
    void *memory = is_below(RLIMIT_NOFILE, 2 * (rlim_t)fd)
                       ? bora_memory_map_file(NULL, region->size, PROT_READ | PROT_WRITE, fd)
                       : NULL;
    if (!memory || !bora_memory_seal_file(fd, true) || !make_resident(memory, region->size)) {
        bora_memory_unmap(memory, region->size);
        close(fd);
        return false;
    }
    region->memory = memory;
    region->fd = fd;
    return true;
}

bool bora_region_create(struct bora_region *region, size_t size, uint32_t id)
{
    region->size = whole_pages(size);
    region->id = id;
    if (id && region->size <= BORA_REGION_MAX_SHARED && create_shared(region))
        return true;
    region->fd = -1;
    region->id = 0;
    return (region->memory = bora_memory_map(region->size));
}

/* Relaxed, here and in bora_region_is_retired(): it is only advice to unmap. */
void bora_region_retire(struct bora_region *region)
{
    atomic_store_explicit((_Atomic uint32_t *)region->memory, 1, memory_order_relaxed);
}

bool bora_region_is_retired(const uint8_t *memory)
{
    return atomic_load_explicit((const _Atomic uint32_t *)memory, memory_order_relaxed);
}

void bora_region_destroy(struct bora_region *region)
{
    bora_memory_unmap(region->memory, region->size);
    bora_fd_close(region->fd);
}

const uint8_t *bora_region_map(int fd, size_t *size)
{
    *size = bora_memory_sealed_size(fd);
    if (!*size || *size > BORA_REGION_MAX_SHARED || *size != whole_pages(*size)) {
        errno = EPROTO;
        return NULL;
    }
    size_t span = whole_pages(*size + 1);
    uint8_t *memory = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (mprotect(memory + *size, span - *size, PROT_READ) == 0 &&
        bora_memory_map_file(memory, *size, PROT_READ, fd))
        return memory;
    munmap(memory, span);
    return NULL;
}

void bora_region_unmap(const uint8_t *memory, size_t size)
{
    munmap((void *)memory, whole_pages(size + 1));
}
