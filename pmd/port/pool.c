#include "pmd/port/pool.h"

#include "pmd/os/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define MADE_AHEAD 8

/* A free buffer's count holds its age, which taking it then resets at no cost. */
#define YOUNGEST 0x80000000u
#define EMPTY UINT32_MAX

static struct bora_buffer *make_buffer(struct bora_pool *pool, unsigned index)
{
    struct bora_buffer *buffer = (void *)((char *)pool->memory + index * pool->stride);
    buffer->home = &pool->returns;
    atomic_init(&buffer->references, EMPTY);
    return buffer;
}

static int init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve,
                bool sparse, unsigned made)
{
    size_t unit = sparse && capacity > PAGE ? PAGE : BORA_POOL_HEADER;
    size_t stride = (BORA_POOL_HEADER + (size_t)capacity + unit - 1) & ~(unit - 1);
    *pool = (struct bora_pool){
        .reserve = reserve,
        .plenty = reserve + (count - reserve) / 2,
        .capacity = capacity,
        .memory = (sparse ? bora_memory_map_sparse : bora_memory_map)(count * stride),
        .memory_size = count * stride,
        .count = count,
        .stride = stride,
    };
    if (!pool->memory)
        return -ENOMEM;
    pool->left = pool->unmade = count - made;
    while (made-- > 0)
        bora_pool_put(pool, make_buffer(pool, made));
    return 0;
}

int bora_pool_init(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve)
{
    return init(pool, count, capacity, reserve, false, count);
}

int bora_pool_init_sparse(struct bora_pool *pool, unsigned count, uint32_t capacity,
                          unsigned reserve)
{
    return init(pool, count, capacity, reserve, true, count);
}

int bora_pool_init_lazy(struct bora_pool *pool, unsigned count, uint32_t capacity, unsigned reserve)
{
    return init(pool, count, capacity, reserve, true, count < MADE_AHEAD ? count : MADE_AHEAD);
}

int bora_pool_init_partly(struct bora_pool *pool, unsigned count, uint32_t capacity,
                          unsigned reserve, unsigned resident)
{
    int result = init(pool, count, capacity, reserve, true, resident);
    pool->plenty = count - resident + reserve;
    return result;
}

struct bora_buffer *bora_pool_grow(struct bora_pool *pool)
{
    if (!pool->unmade)
        return NULL;
    pool->free = make_buffer(pool, pool->count - pool->unmade--);
    pool->free->next = NULL;
    return pool->free;
}

void bora_pool_destroy(struct bora_pool *pool)
{
    bora_memory_unmap(pool->memory, pool->memory_size);
}

static bool grows_old(struct bora_buffer *buffer)
{
    uint32_t age = atomic_load_explicit(&buffer->references, memory_order_relaxed);
    if (age == EMPTY || age == YOUNGEST + BORA_TRIM_AGE)
        return age != EMPTY;
    atomic_store_explicit(&buffer->references, age < YOUNGEST ? YOUNGEST + 1 : age + 1,
                          memory_order_relaxed);
    return false;
}

/* A third at a time, so that enough are left for a burst that begins meanwhile. */
void bora_pool_trim(struct bora_pool *pool)
{
    struct bora_buffer *emptied =
        atomic_exchange_explicit(&pool->emptied, NULL, memory_order_acquire);
    pool->trimming &= !emptied;
    bora_pool_collect(pool);
    struct bora_buffer *unused = NULL, **link = &pool->free;
    for (unsigned room = pool->trimming ? 0 : pool->count / 3; *link;) {
        struct bora_buffer *buffer = *link;
        if (!grows_old(buffer) || !room) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->next = unused;
        unused = buffer;
        pool->left--;
        room--;
    }
    for (*link = emptied; emptied; emptied = emptied->next) /* last, so that they stay empty */
        pool->left++;
    if (unused) {
        pool->trimming = true;
        atomic_store_explicit(&pool->unused, unused, memory_order_release);
    }
}

/* Each keeps the page that has its header. Locked memory refuses, and stays. */
void bora_pool_empty_unused(struct bora_pool *pool)
{
    struct bora_buffer *first = atomic_exchange_explicit(&pool->unused, NULL, memory_order_acquire);
    uintptr_t page = (uintptr_t)getpagesize();
    for (struct bora_buffer *buffer = first; buffer; buffer = buffer->next) {
        size_t kept = page - (uintptr_t)buffer % page;
        if (kept < pool->stride)
            madvise((char *)buffer + kept, (pool->stride - kept) / page * page, MADV_DONTNEED);
        atomic_store_explicit(&buffer->references, EMPTY, memory_order_relaxed);
    }
    if (first)
        atomic_store_explicit(&pool->emptied, first, memory_order_release);
}
