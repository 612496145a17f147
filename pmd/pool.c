#include "pmd/pool.h"

#include "pmd/memory.h"

#include <errno.h>

#define PAGE 4096

static int init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve,
                bool sparse)
{
    size_t unit = sparse ? PAGE : BORA_POOL_HEADER;
    size_t stride = (BORA_POOL_HEADER + (size_t)capacity + unit - 1) & ~(unit - 1);
    *pool = (struct bora_pool){
        .reserve = reserve,
        .plenty = reserve + (count - reserve) / 2,
        .capacity = capacity,
        .memory = (sparse ? bora_memory_map_sparse : bora_memory_map)(count * stride),
        .memory_size = count * stride,
    };
    if (!pool->memory)
        return -ENOMEM;
    for (unsigned i = count; i-- > 0;) {
        struct bora_buffer *buffer = (void *)((char *)pool->memory + i * stride);
        buffer->home = &pool->returns;
        bora_pool_put(pool, buffer);
    }
    return 0;
}

int bora_pool_init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve)
{
    return init(pool, count, capacity, reserve, false);
}

int bora_pool_init_sparse(struct bora_pool *pool, unsigned count, uint32_t capacity,
                          unsigned reserve)
{
    return init(pool, count, capacity, reserve, true);
}

void bora_pool_destroy(struct bora_pool *pool)
{
    bora_memory_unmap(pool->memory, pool->memory_size);
}
