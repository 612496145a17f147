#include "engine/match/table.h"

/* A path has 64 bits, two for each level. */
#define MAX_DEPTH 32

bool bora_match_table_init(struct bora_match_table *table, unsigned workers, uint64_t seed)
{
    *table = (struct bora_match_table){.seed = seed};
    return bora_rcu_init(&table->rcu, workers);
}

static void retire_all(struct bora_match_table *table, struct bora_route_node *node)
{
    if (!node)
        return;
    for (unsigned way = 0; way < BORA_TRIE_WAYS; way++)
        retire_all(table, node->child[way]);
    if (node->route)
        bora_rcu_retire(&table->rcu, &node->route->retired);
    bora_rcu_retire(&table->rcu, &node->retired);
}

void bora_match_table_destroy(struct bora_match_table *table)
{
    retire_all(table, atomic_load_explicit(&table->root, memory_order_relaxed));
    retire_all(table, table->spare);
    bora_rcu_destroy(&table->rcu);
}

static bool add_spare_nodes(struct bora_match_table *table)
{
    for (; table->spare_count <= MAX_DEPTH; table->spare_count++) {
        struct bora_route_node *node = bora_allocate(sizeof *node);
        if (!node)
            return false;
        node->child[0] = table->spare;
        table->spare = node;
    }
    return true;
}

/* Puts a private copy of the node at `link`, or a blank node if there is none. */
static struct bora_route_node *make_private(struct bora_match_table *table,
                                            struct bora_route_node **link)
{
    struct bora_route_node *copy = table->spare;
    table->spare = copy->child[0];
    table->spare_count--;
    *copy = *link ? **link : (struct bora_route_node){0};
    if (*link)
        bora_rcu_retire(&table->rcu, &(*link)->retired);
    return *link = copy;
}

static int first_child(const struct bora_route_node *node)
{
    for (int way = 0; way < BORA_TRIE_WAYS; way++)
        if (node->child[way])
            return way;
    return -1;
}

/* Any leaf below the node shares its path, and so can take its place. */
static void remove_node(struct bora_match_table *table, struct bora_route_node **link)
{
    struct bora_route_node *vacant = NULL;
    for (int way; (way = first_child(*link)) >= 0;) {
        struct bora_route_node *copy = make_private(table, link);
        vacant = vacant ? vacant : copy;
        link = &copy->child[way];
    }
    if (vacant) {
        vacant->key = (*link)->key;
        vacant->route = (*link)->route;
    }
    bora_rcu_retire(&table->rcu, &(*link)->retired);
    *link = NULL;
}

static bool fits(const struct bora_match_table *table, struct bora_key key)
{
    const struct bora_route_node *node = atomic_load_explicit(&table->root, memory_order_relaxed);
    uint64_t path = bora_key_path(key, table->seed);
    unsigned depth = 0;
    for (; node && !bora_key_equal(node->key, key); depth++, path /= BORA_TRIE_WAYS)
        node = node->child[path % BORA_TRIE_WAYS];
    return depth <= MAX_DEPTH;
}

static void end_generation(struct bora_match_table *table)
{
    /* Pairs with the acquire in bora_match_table_generation(). */
    atomic_fetch_add_explicit(&table->generation, 1, memory_order_release);
}

/* A NULL route removes the key. */
static void publish(struct bora_match_table *table, struct bora_key key, struct bora_route *route)
{
    struct bora_route_node *root = atomic_load_explicit(&table->root, memory_order_relaxed);
    struct bora_route_node **link = &root;
    for (uint64_t path = bora_key_path(key, table->seed);
         *link && !bora_key_equal((*link)->key, key); path /= BORA_TRIE_WAYS)
        link = &make_private(table, link)->child[path % BORA_TRIE_WAYS];
    if (*link)
        bora_rcu_retire(&table->rcu, &(*link)->route->retired);
    if (route) {
        struct bora_route_node *node = make_private(table, link);
        node->key = key;
        node->route = route;
    } else if (*link) {
        remove_node(table, link);
    }
    /* Pairs with the acquire in bora_match_table_find(). */
    atomic_store_explicit(&table->root, root, memory_order_release);
    end_generation(table);
}

/* A copy of `old` without one item, and with room for one more. */
static struct bora_route *copy_route(const struct bora_route *old, unsigned home, void *without)
{
    unsigned count = old ? old->count : 0;
    struct bora_route *route = bora_allocate(sizeof *route + (count + 1) * sizeof route->items[0]);
    if (!route)
        return NULL;
    route->home = home;
    for (unsigned i = 0; i < count; i++) {
        void *item = bora_route_item(old, i);
        if (item && item != without)
            atomic_init(&route->items[route->count++], item);
    }
    return route;
}

bool bora_match_table_add(struct bora_match_table *table, struct bora_key key, unsigned home,
                          void *item)
{
    const struct bora_route *old = bora_match_table_find(table, key);
    if ((old && old->home != home) || !fits(table, key) || !add_spare_nodes(table))
        return false;
    struct bora_route *route = copy_route(old, home, NULL);
    if (!route)
        return false;
    atomic_init(&route->items[route->count++], item);
    publish(table, key, route);
    return true;
}

void bora_match_table_remove(struct bora_match_table *table, struct bora_key key, void *item)
{
    struct bora_route *old = bora_match_table_find(table, key);
    struct bora_route *route = add_spare_nodes(table) ? copy_route(old, old->home, item) : NULL;
    if (route && route->count) {
        publish(table, key, route);
    } else if (route) {
        free(route);
        publish(table, key, NULL);
    } else {
        /* Removing must not fail. Relaxed: the new generation orders it. */
        for (unsigned i = 0; i < old->count; i++)
            if (bora_route_item(old, i) == item)
                atomic_store_explicit(&old->items[i], NULL, memory_order_relaxed);
        end_generation(table);
    }
}
