/* The match table: from a remote GUID to what a worker does with its traffic.
 *
 * It is an immutable trie. Control copies the path to what it changes, publishes the new root with
 * one store, and retires the old path, so a change costs O(log N) and a lookup never waits. */
#pragma once

#include "engine/base/trie.h"
#include "engine/match/rcu.h"

#include <stdatomic.h>

/* For an endpoint the items are matches, which only worker `home` may touch. For a participant they
 * are leases, which any worker may. */
struct bora_route {
    struct bora_retired retired;
    unsigned home;
    unsigned count;
    _Atomic(void *) items[];
};

struct bora_route_node {
    struct bora_retired retired;
    struct bora_key key;
    struct bora_route *route;
    struct bora_route_node *child[BORA_TRIE_WAYS];
};

struct bora_match_table {
    alignas(BORA_CACHE_LINE) _Atomic(struct bora_route_node *) root;
    _Atomic uint64_t generation; /* goes up after each change */
    uint64_t seed;
    struct bora_rcu rcu;

    /* Control's: nodes allocated in advance, so that a change cannot fail half-way. */
    alignas(BORA_CACHE_LINE) struct bora_route_node *spare;
    unsigned spare_count;
};

/* False if memory is short. */
bool bora_match_table_init(struct bora_match_table *table, unsigned workers, uint64_t seed);

/* Once no worker runs. */
void bora_match_table_destroy(struct bora_match_table *table);

/* Control. Workers see the change when these return. Adding is false if memory is short, or if the
 * key has another home. */
bool bora_match_table_add(struct bora_match_table *table, struct bora_key key, unsigned home,
                          void *item);
void bora_match_table_remove(struct bora_match_table *table, struct bora_key key, void *item);

/* Control, or a worker between bora_rcu_enter() and bora_rcu_leave(). NULL if there is none. */
static inline struct bora_route *bora_match_table_find(const struct bora_match_table *table,
                                                       struct bora_key key)
{
    /* Pairs with the release in publish(), which covers the nodes, routes and items. */
    const struct bora_route_node *node = atomic_load_explicit(&table->root, memory_order_acquire);
    for (uint64_t path = bora_key_path(key, table->seed); node; path /= BORA_TRIE_WAYS) {
        if (bora_key_equal(node->key, key))
            return node->route;
        node = node->child[path % BORA_TRIE_WAYS];
    }
    return NULL;
}

/* Any worker. What it looks up afterwards is at least this new. */
static inline uint64_t bora_match_table_generation(const struct bora_match_table *table)
{
    /* Pairs with the release in end_generation(). */
    return atomic_load_explicit(&table->generation, memory_order_acquire);
}

/* NULL if the item was removed when there was no memory for a new route. */
static inline void *bora_route_item(const struct bora_route *route, unsigned index)
{
    return atomic_load_explicit(&route->items[index], memory_order_relaxed);
}
