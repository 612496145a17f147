/* Memory for counted buffers that other processes can read in place. It has no name, so it goes
 * when the last process lets go of it, however that ends. Not for workers. */
#pragma once

#include "pmd/port/buffer.h"

#define BORA_REGION_HEADER 64 /* bytes at the start that are not for buffers */
#define BORA_REGION_MAX_SHARED ((size_t)1 << 31)

struct bora_region {
    struct bora_buffer_returns returns; /* the home of its buffers */
    uint8_t *memory;
    size_t size;
    int fd;      /* -1 if it is private */
    uint32_t id; /* that no other region of this port has had; 0 if it is private */
};

/* Makes zeroed, resident memory. It is private if `id` is 0, or if the process is short of file
 * descriptors. False if there is none. */
bool bora_region_create(struct bora_region *region, size_t size, uint32_t id);

/* Tells other processes that they will get nothing more from it. Once all its buffers are back. */
void bora_region_retire(struct bora_region *region);

/* Other processes can go on reading what they hold. */
void bora_region_destroy(struct bora_region *region);

static inline struct bora_region *bora_region_of(const struct bora_buffer *buffer)
{
    return (struct bora_region *)buffer->home;
}

/* Another process's region, read-only. NULL and errno if touching it could ever fault. Zeros follow
 * it, so a string that its writer has corrupted still ends. */
const uint8_t *bora_region_map(int fd, size_t *size);
void bora_region_unmap(const uint8_t *memory, size_t size);
bool bora_region_is_retired(const uint8_t *memory);
