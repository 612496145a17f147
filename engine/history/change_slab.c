#include "engine/history/change_slab.h"

#include "engine/base/size_class.h"
#include "pmd/os/memory.h"

#define SMALL_PER_TAKE 32

enum {
    JUST_USED = 0,
    OLD = BORA_TRIM_AGE,
    FOUND_IN_USE, /* old, but some of its changes are still held */
    CLAIMED,
    VACANT,
};

/* Padding, so that a large payload starts in a cache line that the worker never writes. */
#define LARGE_LEAD 8
_Static_assert(LARGE_LEAD + sizeof(struct bora_buffer) <= BORA_CACHE_LINE, "see stride()");

static bool is_large(const struct bora_change_slab *slab)
{
    return slab->size_class >= BORA_FIRST_LARGE_CLASS;
}

static size_t stride(const struct bora_change_slab *slab)
{
    return bora_class_size(slab->size_class) + BORA_CACHE_LINE;
}

static struct bora_buffer *buffer_at(const struct bora_change_slab *slab, size_t index)
{
    return (struct bora_buffer *)(void *)(slab->memory.region.memory + BORA_REGION_HEADER +
                                          index * stride(slab) + (is_large(slab) ? LARGE_LEAD : 0));
}

static struct bora_change *change_in(struct bora_buffer *buffer)
{
    return (struct bora_change *)(buffer + 1);
}

struct bora_change_slab *bora_change_slab_create(void)
{
    struct bora_change_slab *slab = bora_allocate(sizeof *slab);
    if (slab)
        atomic_init(&slab->state, VACANT);
    return slab;
}

bool bora_change_slab_is_vacant(const struct bora_change_slab *slab)
{
    return atomic_load_explicit(&slab->state, memory_order_acquire) == VACANT;
}

static bool claim(struct bora_change_slab *slab)
{
    unsigned state = atomic_load_explicit(&slab->state, memory_order_relaxed);
    while (state < CLAIMED)
        if (atomic_compare_exchange_weak_explicit(&slab->state, &state, CLAIMED,
                                                  memory_order_acquire, memory_order_relaxed))
            return true;
    return false;
}

static void end_claim(struct bora_change_slab *slab, unsigned state)
{
    atomic_store_explicit(&slab->state, state, memory_order_release);
}

static bool has_returns(const struct bora_change_slab *slab)
{
    return atomic_load_explicit(&slab->memory.region.returns.top, memory_order_relaxed);
}

/* Moves the released buffers to the front of the free list, and returns its first. */
static struct bora_buffer *collect(struct bora_change_slab *slab)
{
    struct bora_buffer *first = bora_buffer_collect(&slab->memory.region.returns), **end = &first;
    for (; *end; end = &(*end)->next) {
        if ((*end)->lent)
            atomic_fetch_add_explicit(&slab->memory.lendable, 1, memory_order_relaxed);
        (*end)->lent = false;
    }
    *end = atomic_load_explicit(&slab->free, memory_order_relaxed);
    atomic_store_explicit(&slab->free, first, memory_order_relaxed);
    return first;
}

/* Small changes come back by the thousand, and no one write should pay for walking them all. */
static struct bora_change *take_claimed(struct bora_change_slab *slab)
{
    struct bora_buffer *buffer = atomic_load_explicit(&slab->free, memory_order_relaxed);
    if (is_large(slab))
        buffer = collect(slab);
    else if (!buffer)
        buffer = bora_buffer_collect(&slab->memory.region.returns);
    struct bora_change *first = NULL, **end = &first;
    for (unsigned left = is_large(slab) ? 1 : SMALL_PER_TAKE; buffer && left; left--) {
        struct bora_change *change = *end = change_in(buffer);
        atomic_store_explicit(&buffer->references, 1, memory_order_relaxed);
        change->size_class = slab->size_class;
        change->counted = true;
        end = &change->next;
        buffer = buffer->next;
    }
    *end = NULL;
    atomic_store_explicit(&slab->free, buffer, memory_order_relaxed);
    end_claim(slab, JUST_USED);
    return first;
}

struct bora_change *bora_change_slab_fill(struct bora_change_slab *slab, unsigned size_class,
                                          uint32_t count, uint32_t id)
{
    slab->size_class = (uint8_t)size_class;
    slab->count = count;
    if (!bora_region_create(&slab->memory.region, BORA_REGION_HEADER + count * stride(slab), id))
        return NULL;
    struct bora_buffer *first = NULL;
    while (count--) {
        struct bora_buffer *buffer = buffer_at(slab, count);
        buffer->home = &slab->memory.region.returns;
        buffer->next = first;
        first = buffer;
    }
    atomic_store_explicit(&slab->free, first, memory_order_relaxed);
    return take_claimed(slab);
}

struct bora_change *bora_change_slab_take(struct bora_change_slab *slab)
{
    bool has_any = atomic_load_explicit(&slab->free, memory_order_relaxed) || has_returns(slab);
    return has_any && claim(slab) ? take_claimed(slab) : NULL;
}

/* Frees the memory if every change is back. */
static bool vacate(struct bora_change_slab *slab)
{
    uint32_t count = 0;
    for (const struct bora_buffer *buffer = collect(slab); buffer; buffer = buffer->next)
        count++;
    if (count < slab->count)
        return false;
    atomic_store_explicit(&slab->free, NULL, memory_order_relaxed);
    bora_region_retire(&slab->memory.region);
    bora_region_destroy(&slab->memory.region);
    return true;
}

void bora_change_slab_age(struct bora_change_slab *slab, size_t *allowance)
{
    unsigned state = atomic_load_explicit(&slab->state, memory_order_acquire);
    if (state >= CLAIMED || slab->memory.reserved)
        return;
    if (is_large(slab) && slab->memory.region.size <= *allowance) {
        *allowance -= slab->memory.region.size;
        return;
    }
    if ((state == FOUND_IN_USE && !has_returns(slab)) ||
        (state >= OLD && bora_memory_is_locked(slab->memory.region.memory)))
        return;
    unsigned next = state < OLD ? state + 1 : CLAIMED;
    if (atomic_compare_exchange_strong_explicit(&slab->state, &state, next, memory_order_acq_rel,
                                                memory_order_relaxed) &&
        next == CLAIMED)
        end_claim(slab, vacate(slab) ? VACANT : FOUND_IN_USE);
}

void bora_change_slab_abandon(struct bora_change_slab *slab)
{
    for (size_t i = 0; !bora_change_slab_is_vacant(slab) && i < slab->count; i++)
        if (change_in(buffer_at(slab, i))->counted)
            bora_change_release(change_in(buffer_at(slab, i)));
}

bool bora_change_slab_try_destroy(struct bora_change_slab *slab)
{
    if (!bora_change_slab_is_vacant(slab) && !vacate(slab))
        return false;
    free(slab);
    return true;
}

void bora_change_slab_destroy(struct bora_change_slab *slab)
{
    if (!bora_change_slab_is_vacant(slab))
        bora_region_destroy(&slab->memory.region);
    free(slab);
}
