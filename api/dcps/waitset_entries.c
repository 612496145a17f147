#include "api/dcps/waitset_entries.h"

#define BITS 64

/* Each `notified` is set with release and taken with acquire, which covers the event. `held` marks
 * what held at the last scan. */
struct bora_waitset_block {
    _Atomic uint64_t notified;
    uint64_t held;
    struct bora_waitset_entries *set; /* constant, like the next two */
    unsigned row;
    struct bora_waitset_block *next_in_row;
    struct bora_waitset_entry entries[BITS];
};

struct bora_waitset_entries {
    _Atomic uint64_t notified;
    uint64_t held;
    _Atomic(struct bora_slot *) slot; /* release and acquire, which cover the slot's constants */
    struct bora_waitset_block *rows[BITS];
    unsigned block_count;
    struct bora_trie by_entity;
    struct bora_waitset_entry *free;
    struct bora_waitset_entries *next_spare;
};

static uint64_t bit(ptrdiff_t index)
{
    return UINT64_C(1) << index;
}

struct bora_waitset_entries *bora_waitset_entries_take(struct bora_waitset_entries **spares,
                                                       struct bora_slot *slot)
{
    struct bora_waitset_entries *set = *spares ? *spares : bora_allocate(sizeof *set);
    if (!set)
        return NULL;
    *spares = set->next_spare;
    atomic_store_explicit(&set->slot, slot, memory_order_release);
    return set;
}

void bora_waitset_entries_give(struct bora_waitset_entries **spares,
                               struct bora_waitset_entries *set)
{
    set->next_spare = *spares;
    *spares = set;
}

void bora_waitset_entries_destroy(struct bora_waitset_entries *spares)
{
    for (struct bora_waitset_entries *set; (set = spares); free(set)) {
        spares = set->next_spare;
        for (unsigned row = 0; row < BITS; row++)
            for (struct bora_waitset_block *block; (block = set->rows[row]); free(block))
                set->rows[row] = block->next_in_row;
    }
}

static struct bora_key key_of(const bora_entity *entity)
{
    return (struct bora_key){{(uintptr_t)entity}};
}

static struct bora_waitset_entry *entry_of(struct bora_trie_node *node)
{
    return node ? BORA_CONTAINER(node, struct bora_waitset_entry, by_entity) : NULL;
}

struct bora_waitset_entry *bora_waitset_entries_find(struct bora_waitset_entries *set,
                                                     const bora_entity *entity)
{
    return entry_of(*bora_trie_slot(&set->by_entity, key_of(entity)));
}

static struct bora_waitset_entry *search_block(struct bora_waitset_block *block,
                                               const bora_entity *entity)
{
    for (struct bora_waitset_entry *entry = block->entries; entry < block->entries + BITS; entry++)
        for (size_t i = 0; i < entry->count; i++)
            if (entry->conditions[i].entity == entity)
                return entry;
    return NULL;
}

struct bora_waitset_entry *bora_waitset_entries_search(struct bora_waitset_entries *set,
                                                       const bora_entity *entity)
{
    struct bora_waitset_entry *entry = NULL;
    for (unsigned row = 0; row < BITS; row++)
        for (struct bora_waitset_block *block = set->rows[row]; block && !entry;
             block = block->next_in_row)
            entry = search_block(block, entity);
    return entry;
}

struct bora_waitset_entry *bora_waitset_entries_any(struct bora_waitset_entries *set)
{
    return entry_of(set->by_entity.root);
}

static void put_back(struct bora_waitset_entries *set, struct bora_waitset_entry *entry)
{
    entry->next_free = set->free;
    set->free = entry;
}

static bool add_block(struct bora_waitset_entries *set)
{
    struct bora_waitset_block *block = bora_allocate(sizeof *block);
    if (!block)
        return false;
    block->set = set;
    block->row = set->block_count++ % BITS;
    block->next_in_row = set->rows[block->row];
    set->rows[block->row] = block;
    for (unsigned i = BITS; i-- > 0;) {
        block->entries[i].block = block;
        put_back(set, &block->entries[i]);
    }
    return true;
}

struct bora_waitset_entry *bora_waitset_entries_add(struct bora_waitset_entries *set,
                                                    const bora_entity *entity)
{
    if (!set->free && !add_block(set))
        return NULL;
    struct bora_waitset_entry *entry = set->free;
    set->free = entry->next_free;
    entry->entity = entity;
    entry->by_entity.key = key_of(entity);
    bora_trie_put(bora_trie_slot(&set->by_entity, key_of(entity)), &entry->by_entity);
    return entry;
}

void bora_waitset_entries_remove(struct bora_waitset_entries *set, struct bora_waitset_entry *entry)
{
    bora_trie_remove(bora_trie_slot(&set->by_entity, entry->by_entity.key));
    free(entry->conditions);
    entry->conditions = NULL;
    entry->count = 0;
    put_back(set, entry);
}

/* Returns the bits of both words, and clears them. */
static uint64_t take_bits(_Atomic uint64_t *notified, uint64_t *held)
{
    uint64_t bits = *held;
    *held = 0;
    if (atomic_load_explicit(notified, memory_order_relaxed))
        bits |= atomic_exchange_explicit(notified, 0, memory_order_acquire);
    return bits;
}

void bora_waitset_entries_scan(struct bora_waitset_entries *set,
                               bool (*test)(struct bora_waitset_entry *entry, void *argument),
                               void *argument)
{
    for (uint64_t rows = take_bits(&set->notified, &set->held); rows; rows &= rows - 1) {
        for (struct bora_waitset_block *block = set->rows[__builtin_ctzll(rows)]; block;
             block = block->next_in_row) {
            for (uint64_t left = take_bits(&block->notified, &block->held); left;
                 left &= left - 1) {
                int index = __builtin_ctzll(left);
                if (block->entries[index].count && test(&block->entries[index], argument))
                    block->held |= bit(index);
            }
            set->held |= block->held ? bit(block->row) : 0;
        }
    }
}

void bora_waitset_entry_notify(struct bora_waitset_entry *entry)
{
    struct bora_waitset_block *block = entry->block;
    atomic_fetch_or_explicit(&block->notified, bit(entry - block->entries), memory_order_release);
    atomic_fetch_or_explicit(&block->set->notified, bit(block->row), memory_order_release);
    bora_slot_wake_waiters(atomic_load_explicit(&block->set->slot, memory_order_acquire));
}
