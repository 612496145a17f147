#include "pmd/dpdk/mbufs.h"

#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>

#define OPS_NAME "bora_stack"
#define PAGE 4096

_Static_assert(sizeof(struct bora_buffer) <= BORA_MBUF_PRIVATE, "the buffer must fit");

static size_t stack_size(const struct rte_mempool *pool)
{
    return sizeof(struct bora_mbuf_stack) + pool->size * sizeof(void *);
}

/* The reserve lies in the same mapping, after the stack. */
static int stack_create(struct rte_mempool *pool)
{
    struct bora_mbuf_stack *stack = pool->pool_data = bora_memory_map(2 * stack_size(pool));
    if (!stack)
        return -ENOMEM;
    stack->drivers = stack;
    return 0;
}

static void stack_destroy(struct rte_mempool *pool)
{
    bora_memory_unmap(pool->pool_data, 2 * stack_size(pool));
}

/* Virtual drivers free and take one at a time, for which a vector loop is slow to start. */
static int stack_push(struct rte_mempool *pool, void *const *objects, unsigned count)
{
    struct bora_mbuf_stack *stack = ((struct bora_mbuf_stack *)pool->pool_data)->drivers;
    if (count == 1)
        stack->objects[stack->count++] = *objects;
    else
        for (unsigned i = 0; i < count; i++)
            stack->objects[stack->count++] = objects[i];
    return 0;
}

static int stack_pop(struct rte_mempool *pool, void **objects, unsigned count)
{
    struct bora_mbuf_stack *stack = ((struct bora_mbuf_stack *)pool->pool_data)->drivers;
    if (count > stack->count)
        return -ENOENT;
    if (count == 1)
        *objects = stack->objects[--stack->count];
    else
        for (unsigned i = 0; i < count; i++)
            objects[i] = stack->objects[--stack->count];
    return 0;
}

static unsigned stack_count(const struct rte_mempool *pool)
{
    return (unsigned)((const struct bora_mbuf_stack *)pool->pool_data)->drivers->count;
}

void bora_mbufs_divert(struct rte_mempool *pool, bool divert)
{
    struct bora_mbuf_stack *stack = pool->pool_data;
    stack->drivers = divert ? stack->reserve : stack;
}

void bora_mbufs_refill_reserve(struct rte_mempool *pool)
{
    struct bora_mbuf_stack *stack = pool->pool_data, *reserve = stack->reserve;
    while (reserve && reserve->count > BORA_MBUFS_RESERVE)
        stack->objects[stack->count++] = reserve->objects[--reserve->count];
    while (reserve && reserve->count < BORA_MBUFS_RESERVE && stack->count)
        reserve->objects[reserve->count++] = stack->objects[--stack->count];
}

static int use_stack(struct rte_mempool *pool)
{
    static const struct rte_mempool_ops ops = {.name = OPS_NAME,
                                               .alloc = stack_create,
                                               .free = stack_destroy,
                                               .enqueue = stack_push,
                                               .dequeue = stack_pop,
                                               .get_count = stack_count};
    if (rte_mempool_set_ops_byname(pool, OPS_NAME, NULL) == 0)
        return 0;
    return rte_mempool_register_ops(&ops) < 0 ? -ENOSPC
                                              : rte_mempool_set_ops_byname(pool, OPS_NAME, NULL);
}

static void unmap_chunk(struct rte_mempool_memhdr *chunk, void *unused)
{
    (void)unused;
    bora_memory_unmap(chunk->addr, chunk->len);
}

/* Virtual devices do no DMA, so ordinary memory serves, and the EAL's needs no sizing. */
static int populate(struct rte_mempool *pool)
{
    size_t size = (size_t)pool->size * (pool->header_size + pool->elt_size + pool->trailer_size);
    char *memory = bora_memory_map(size);
    if (!memory)
        return -ENOMEM;
    if (rte_mempool_populate_iova(pool, memory, RTE_BAD_IOVA, size, unmap_chunk, NULL) > 0)
        return 0;
    bora_memory_unmap(memory, size);
    return -ENOMEM;
}

static void initialise_mbuf(struct rte_mempool *pool, void *home, void *mbuf, unsigned index)
{
    rte_pktmbuf_init(pool, NULL, mbuf, index);
    bora_mbuf_buffer(mbuf)->home = home;
}

struct rte_mempool *bora_mbufs_create(const struct bora_mbufs_config *config,
                                      struct bora_buffer_returns *home)
{
    unsigned flags = (config->for_dma ? 0 : RTE_MEMPOOL_F_NO_IOVA_CONTIG) |
                     (config->page_each ? RTE_MEMPOOL_F_NO_SPREAD : 0);
    uint32_t overhead = sizeof(struct rte_mbuf) + BORA_MBUF_PRIVATE;
    uint32_t room = config->page_each ? PAGE - rte_mempool_calc_obj_size(overhead, flags, NULL)
                                      : RTE_PKTMBUF_HEADROOM + RTE_MAX(config->max_frame, 2048U);
    struct rte_pktmbuf_pool_private layout = {.mbuf_data_room_size = (uint16_t)room,
                                              .mbuf_priv_size = BORA_MBUF_PRIVATE};
    char name[RTE_MEMPOOL_NAMESIZE];
    snprintf(name, sizeof name, "bora_%p", (void *)home);
    struct rte_mempool *pool = rte_mempool_create_empty(name, config->count, overhead + room, 0,
                                                        sizeof layout, config->node, flags);
    if (!pool || use_stack(pool) < 0 ||
        (config->for_dma ? rte_mempool_populate_default(pool) : populate(pool)) < 0) {
        rte_mempool_free(pool);
        return NULL;
    }
    rte_pktmbuf_pool_init(pool, &layout);
    rte_mempool_obj_iter(pool, initialise_mbuf, home);
    struct bora_mbuf_stack *stack = pool->pool_data;
    if (config->for_dma)
        stack->reserve = (struct bora_mbuf_stack *)((char *)stack + stack_size(pool));
    bora_mbufs_refill_reserve(pool);
    return pool;
}
