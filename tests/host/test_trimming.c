/* Memory that goes back after a burst, with the periods counted by hand. */
#include "engine/base/heap.h"
#include "engine/history/change_pool.h"
#include "pmd/os/memory.h"
#include "pmd/port/pool.h"
#include "pmd/shm/ring.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIODS (4 * BORA_TRIM_AGE)
#define BURST 20000

static struct bora_change_store store = {.shares = true};
static struct bora_change_pool pool = {.store = &store};
static void *blocks[BURST];

static size_t slab_bytes(void)
{
    size_t size = 0;
    for (struct bora_change_slab *slab = pool.slabs; slab; slab = slab->next)
        size += bora_change_slab_is_vacant(slab) ? 0 : slab->memory.region.size;
    return size;
}

static void write_changes(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        struct bora_change *change = blocks[i] = bora_change_pool_take(&pool, size);
        cr_assert(change);
        change->next = i ? blocks[i - 1] : NULL;
        memset(change->payload, 1, size);
    }
    bora_change_pool_return(&pool, blocks[count - 1], blocks[0]);
}

Test(trimming, a_writer_keeps_what_its_stream_uses_and_no_more)
{
    write_changes(3, 100000);
    size_t steady = slab_bytes();
    write_changes(100, 100000);
    write_changes(BURST, 200);
    cr_assert_gt(slab_bytes(), 15000000);
    uint32_t regions = store.last_region;
    for (int period = 0; period < PERIODS; period++) {
        write_changes(3, 100000);
        bora_change_pool_trim(&pool);
    }
    cr_assert_eq(store.last_region, regions);
    cr_assert_leq(slab_bytes(), steady + 1000000);
    write_changes(BURST, 200);
    bora_change_pool_destroy(&pool);
    cr_assert_null(store.abandoned);
}

static void expect_no_growth_after_a_pause(size_t size)
{
    uint32_t regions = store.last_region;
    for (int period = 0; period < PERIODS; period++)
        bora_change_pool_trim(&pool);
    write_changes(3, size);
    cr_assert_eq(store.last_region, regions);
    bora_change_pool_destroy(&pool);
}

Test(trimming, a_loop_that_pauses_keeps_its_first_large_changes)
{
    write_changes(3, 20000);
    expect_no_growth_after_a_pause(20000);
}

/* By system call, since the sanitizers make mlock() do nothing. */
Test(trimming, a_writer_keeps_locked_memory)
{
    write_changes(3, 300000);
    for (struct bora_change_slab *slab = pool.slabs; slab; slab = slab->next)
        cr_assert_eq(syscall(SYS_mlock, slab->memory.region.memory, 1), 0);
    expect_no_growth_after_a_pause(300000);
}

Test(trimming, what_limits_reserved_stays_and_readers_cannot_use_it_up)
{
    cr_assert(bora_change_pool_reserve(&pool, 100000, 4));
    size_t reserved = slab_bytes();
    unsigned held = 0;
    for (int period = 0; period < PERIODS; period++) {
        struct bora_change *change = bora_change_pool_take(&pool, 100000);
        change->size = 100000;
        struct bora_buffer *buffer = bora_change_lend(change);
        if (buffer)
            bora_buffer_retain(blocks[BURST - ++held] = buffer);
        bora_change_pool_put(&pool, change);
        write_changes(4, 100000);
    }
    for (int period = 0; period < PERIODS; period++)
        bora_change_pool_trim(&pool);
    cr_assert(held == 4 && slab_bytes() == reserved);

    bora_change_pool_destroy(&pool);
    while (held) {
        bora_change_store_trim(&store);
        cr_assert_not_null(store.abandoned);
        bora_buffer_release(blocks[BURST - held--]);
    }
    bora_change_store_trim(&store);
    cr_assert_null(store.abandoned);
}

static void supply(struct bora_heap *heap, void *requests)
{
    ++*(unsigned *)requests;
    bora_heap_supply(heap);
}

static void use_heap(struct bora_heap *heap, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i] = bora_heap_allocate(heap, size);
        CHECK(blocks[i]);
        memset(blocks[i], 1, size);
    }
    for (size_t i = 0; i < count; i++)
        bora_heap_free(heap, blocks[i], size);
}

Test(trimming, a_heap_keeps_what_is_in_use_and_then_stays_as_it_is)
{
    unsigned requests = 0;
    struct bora_heap heap = {.ask = supply, .argument = &requests};
    use_heap(&heap, BURST, 2000);
    char *lasting = bora_heap_allocate(&heap, 2000);
    CHECK(lasting);
    memcpy(lasting, "still here", sizeof "still here");
    use_heap(&heap, 30, 3000000);
    size_t peak = heap.total_size;
    for (int period = 0; period < 2 * PERIODS; period++) {
        requests = period == PERIODS ? 0 : requests;
        use_heap(&heap, 100, 2000);
        use_heap(&heap, 1, 3000000);
        while (!bora_heap_sweep(&heap)) {
        }
    }
    cr_assert_eq(requests, 0);
    cr_assert_lt(heap.total_size, peak / 4);
    cr_assert_str_eq(lasting, "still here");
    bora_heap_destroy(&heap);
}

static size_t resident(void *memory, size_t size)
{
    static unsigned char pages[4096];
    size_t page = (size_t)getpagesize(), count = 0;
    cr_assert(size / page < sizeof pages && mincore(memory, size, pages) == 0);
    for (size_t i = 0; i < size / page; i++)
        count += pages[i] & 1;
    return count * page;
}

static void use_ring(struct bora_ring_writer *writer, struct bora_ring_reader *reader,
                     unsigned count)
{
    static const uint8_t bytes[60000] = {[59999] = 1};
    struct bora_datagram datagram;
    for (unsigned i = 0; i < count; i++)
        cr_assert(bora_ring_put(writer, (struct bora_address){0}, (struct bora_address){0}, bytes,
                                sizeof bytes, BORA_TIME_ZERO));
    for (unsigned i = 0; i < count; i++) {
        cr_assert(bora_ring_peek(reader, &datagram) == BORA_RING_FOUND &&
                  !memcmp(datagram.data, bytes, sizeof bytes));
        bora_ring_skip(reader, datagram.size);
    }
}

Test(trimming, a_ring_empties_the_chunks_that_a_backlog_touched)
{
    static struct bora_ring_writer writer;
    struct bora_ring_reader reader;
    size_t size = bora_ring_footprint(64);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bora_ring_writer_init(&writer, memory, 64);
    bora_ring_reader_init(&reader, memory, 64);
    for (int burst = 0; burst < 2; burst++) {
        use_ring(&writer, &reader, 63);
        size_t peak = resident(memory, size);
        for (int period = 0; period < PERIODS; period++) {
            bora_ring_trim(&writer);
            use_ring(&writer, &reader, 1);
            bora_ring_empty_unused(&writer);
        }
        cr_assert(getpagesize() > 4096 || resident(memory, size) < peak / 10);
    }
    munmap(memory, size);
}

Test(trimming, a_sparse_pool_empties_its_buffers_and_loses_none)
{
    static struct bora_pool sparse;
    cr_assert_eq(bora_pool_init_sparse(&sparse, 30, 500000, 0), 0);
    for (int burst = 0; burst < 2; burst++) {
        for (unsigned i = 0; i < 30; i++)
            memset(bora_pool_bytes(blocks[i] = bora_pool_take(&sparse)), 1, 500000);
        cr_assert_null(bora_pool_take(&sparse));
        for (unsigned i = 0; i < 30; i++)
            bora_buffer_release(blocks[i]);
        for (int period = 0; period < PERIODS; period++) {
            bora_pool_trim(&sparse);
            struct bora_buffer *steady = bora_pool_take(&sparse);
            cr_assert_eq(bora_pool_bytes(steady)[499999], 1);
            bora_pool_put(&sparse, steady);
            bora_pool_empty_unused(&sparse);
        }
        cr_assert_eq(sparse.left, 30);
        cr_assert_lt(resident(sparse.memory, sparse.memory_size), sparse.memory_size / 4);
    }
    bora_pool_destroy(&sparse);
}

Test(trimming, buffers_that_may_be_kept_are_resident_from_the_start)
{
    static struct bora_pool partly;
    cr_assert_eq(bora_pool_init_partly(&partly, 512, 2304, BORA_BURST, 96), 0);
    size_t before = resident(partly.memory, partly.memory_size);
    cr_assert_lt(before, partly.memory_size / 3);
    unsigned taken = 0;
    for (; bora_pool_supply(&partly) == BORA_SUPPLY_PLENTY; taken++)
        memset(bora_pool_bytes(bora_pool_take(&partly)), 1, 2304);
    cr_assert_gt(taken, BORA_BURST);
    cr_assert_eq(resident(partly.memory, partly.memory_size), before);
    while (bora_pool_take(&partly))
        taken++;
    cr_assert_eq(taken, 512);
    bora_pool_destroy(&partly);
}
