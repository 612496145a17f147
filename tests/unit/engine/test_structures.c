/* Seeded random operations on each data structure, against a plain model. */
#include "engine/base/heap.h"
#include "engine/base/record_ring.h"
#include "engine/base/timer.h"
#include "engine/match/table.h"
#include "engine/wire/number_set.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>

#define ITEMS 500
#define OPERATIONS 100000

static uint64_t seed = 1;

static size_t below(size_t bound)
{
    return bora_random(&seed) % bound;
}

Test(structures, timers_fire_in_order_whatever_is_moved_or_cancelled)
{
    static struct bora_timer items[ITEMS];
    struct bora_timers timers = {0};
    for (int i = 0; i < OPERATIONS / 5; i++) {
        struct bora_timer *timer = below(4) || !timers.first ? &items[below(ITEMS)] : timers.first;
        bora_time at = below(3) ? (bora_time){below(10000)} : BORA_NEVER;
        bora_timer_set(&timers, timer, at);
        CHECK(bora_timer_armed(timer) == (!bora_is_never(at)));
        bora_time earliest = BORA_NEVER;
        for (size_t j = 0; j < ITEMS; j++)
            if (bora_timer_armed(&items[j]))
                earliest = bora_earlier(earliest, items[j].at);
        CHECK(bora_same(bora_timers_deadline(&timers), earliest), "operation %d", i);
    }
}

Test(structures, a_trie_finds_exactly_what_is_in_it)
{
    static struct bora_trie_node nodes[ITEMS];
    static bool present[ITEMS];
    struct bora_trie trie = {.seed = 7};
    for (int i = 0; i < OPERATIONS; i++) {
        size_t item = below(ITEMS);
        struct bora_key key = {{item % 7, item / 7}};
        struct bora_trie_node **slot = bora_trie_slot(&trie, key);
        CHECK(*slot == (present[item] ? &nodes[item] : NULL), "operation %d", i);
        nodes[item].key = key;
        if ((present[item] = !present[item]))
            bora_trie_put(slot, &nodes[item]);
        else
            bora_trie_remove(slot);
    }
}

static bool route_has(const struct bora_route *route, const void *item)
{
    for (unsigned i = 0; route && i < route->count; i++)
        if (bora_route_item(route, i) == item)
            return true;
    return false;
}

Test(structures, the_match_table_agrees_with_its_model)
{
    static bool present[ITEMS][2];
    struct bora_match_table table;
    cr_assert(bora_match_table_init(&table, 1, 7));
    for (int i = 0; i < OPERATIONS; i++) {
        size_t entry = below(ITEMS);
        struct bora_key key = {{entry, 0}};
        const struct bora_route *route = bora_match_table_find(&table, key);
        CHECK((route != NULL) == (present[entry][0] || present[entry][1]), "operation %d", i);
        bool *item = &present[entry][below(2)];
        CHECK(route_has(route, item) == *item, "operation %d", i);
        if ((*item = !*item))
            CHECK(bora_match_table_add(&table, key, 0, item));
        else
            bora_match_table_remove(&table, key, item);
        bora_rcu_reclaim(&table.rcu);
    }
    bora_match_table_destroy(&table);
}

Test(structures, a_change_copies_one_path_and_waits_for_readers_to_free_it)
{
    struct bora_match_table table;
    cr_assert(bora_match_table_init(&table, 2, 7));
    for (uint64_t i = 0; i < 10000; i++)
        CHECK(bora_match_table_add(&table, (struct bora_key){{i, 0}}, 0, &table));
    cr_assert_not(bora_rcu_reclaim(&table.rcu));

    struct bora_key key = {{9999, 0}};
    bora_rcu_enter(&table.rcu, 1);
    const struct bora_route *held = bora_match_table_find(&table, key);
    bora_match_table_remove(&table, key, &table);
    size_t retired = 0;
    for (const struct bora_retired *object = table.rcu.retiring; object; object = object->next)
        retired++;
    cr_assert_lt(retired, 16);
    cr_assert(bora_rcu_reclaim(&table.rcu));
    cr_assert(route_has(held, &table));
    bora_rcu_leave(&table.rcu, 1);
    cr_assert_not(bora_rcu_reclaim(&table.rcu));
    bora_match_table_destroy(&table);
}

Test(structures, records_come_out_of_a_ring_whole_and_in_order)
{
    struct bora_record_ring *ring = bora_record_ring_create(1024);
    size_t added = 0, dropped = 0, refused = 0;
    for (int i = 0; i < OPERATIONS; i++) {
        if (below(2)) {
            size_t size = 1 + added * 37 % 400;
            uint8_t *record = bora_record_ring_add(ring, size);
            CHECK(record || added > dropped, "an empty ring refused");
            if (record)
                memset(record, (int)(added++ & 255), size);
            refused += !record;
            bora_record_ring_publish(ring);
            continue;
        }
        const uint8_t *record = bora_record_ring_peek(ring);
        CHECK((record != NULL) == (added > dropped));
        if (record) {
            CHECK(record[0] == (dropped & 255) && record[dropped * 37 % 400] == record[0]);
            bora_record_ring_drop(ring, record);
            dropped++;
        }
    }
    cr_assert_gt(refused, 0);
    free(ring);
}

Test(structures, every_size_has_the_smallest_class_that_fits)
{
    for (unsigned size_class = 0; size_class + 1 < BORA_SIZE_CLASSES; size_class++) {
        cr_assert_eq(bora_size_class(bora_class_size(size_class)), size_class);
        cr_assert_eq(bora_size_class(bora_class_size(size_class) + 1), size_class + 1);
        cr_assert_eq(bora_class_size(size_class) % BORA_CACHE_LINE, 0);
    }
}

static void note_request(struct bora_heap *heap, void *asked)
{
    (void)heap;
    *(bool *)asked = true;
}

Test(structures, heap_blocks_never_overlap_and_its_size_settles)
{
    static struct {
        uint8_t *bytes;
        size_t size;
    } blocks[ITEMS];
    bool asked = false;
    struct bora_heap heap = {.ask = note_request, .argument = &asked};
    size_t live = 0, peak = 0;
    for (int i = 0; i < OPERATIONS; i++) {
        size_t item = below(ITEMS);
        uint8_t mark = (uint8_t)item, *bytes = blocks[item].bytes;
        if (bytes) {
            CHECK(bytes[0] == mark && bytes[blocks[item].size - 1] == mark, "operation %d", i);
            bora_heap_free(&heap, bytes, blocks[item].size);
            live -= blocks[item].size;
        }
        size_t size = 8 + below((size_t)64 << below(11));
        while (!(bytes = bora_heap_allocate(&heap, size))) {
            CHECK(asked);
            asked = false;
            bora_heap_supply(&heap);
        }
        blocks[item].bytes = memset(bytes, mark, blocks[item].size = size);
        peak = bora_max(peak, live += size);
    }
    cr_assert_lt(heap.total_size, 4 * peak + (4 << 20), "%zu for a peak of %zu", heap.total_size,
                 peak);
    bora_heap_destroy(&heap);
}

Test(structures, a_number_set_agrees_with_its_model)
{
    for (int round = 0; round < 500; round++) {
        bool model[2 * BORA_SET_SPAN + 1] = {false};
        struct bora_number_set set = {.base = 1 + below(BORA_SET_SPAN)};
        for (size_t i = below(40); i > 0; i--) {
            size_t number = set.base + below(BORA_SET_SPAN);
            bora_set_add(&set, number);
            model[number] = true;
        }
        bora_set_rebase(&set, 1 + below(BORA_SET_SPAN));
        uint64_t next = 0, last = 0;
        for (size_t number = BORA_LENGTH(model) - 1; number > 0; number--) {
            bool member = model[number] && number >= set.base && number < set.base + BORA_SET_SPAN;
            next = member ? number : next;
            last = last ? last : next;
            CHECK(bora_set_has(&set, number) == member && bora_set_next(&set, number) == next);
        }
        CHECK(bora_set_length(&set) == (last ? last - set.base + 1 : 0));
    }
}
