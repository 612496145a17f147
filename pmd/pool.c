#include "pmd/pool.h"

#include "pmd/memory.h"

#include <errno.h>

int bora_pool_init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve)
{
    size_t stride = BORA_POOL_HEADER + (((size_t)capacity + 63) & ~(size_t)63);
    *pool = (struct bora_pool){
        .reserve = reserve,
        .plenty = reserve + (count - reserve) / 2,
        .capacity = capacity,
        .memory = bora_memory_map(count * stride),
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

void bora_pool_destroy(struct bora_pool *pool)
{
    bora_memory_unmap(pool->memory, pool->memory_size);
}
