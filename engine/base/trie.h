/* An intrusive map with 16-byte keys, for one thread: a 4-way trie over a seeded hash, with an item
 * at every node. It never allocates or rehashes, so a worker can grow one without a pause. */
#pragma once

#include "engine/base/util.h"

#define BORA_TRIE_WAYS 4

struct bora_key {
    uint64_t half[2];
};

struct bora_trie_node {
    struct bora_trie_node *child[BORA_TRIE_WAYS];
    struct bora_key key;
};

struct bora_trie {
    struct bora_trie_node *root;
    uint64_t seed; /* secret, so that a peer cannot choose keys that pile up */
};

static inline bool bora_key_equal(struct bora_key a, struct bora_key b)
{
    return ((a.half[0] ^ b.half[0]) | (a.half[1] ^ b.half[1])) == 0;
}

static inline uint64_t bora_key_fold(uint64_t value)
{
    unsigned __int128 product = (unsigned __int128)value * 0x9e3779b97f4a7c15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Each level of a trie uses up the lowest two bits. */
static inline uint64_t bora_key_path(struct bora_key key, uint64_t seed)
{
    return bora_key_fold(bora_key_fold(key.half[0] ^ seed) + (key.half[1] ^ seed));
}

/* The link that holds the key's node, or the empty one where it belongs. Valid until the trie
 * changes. */
static inline struct bora_trie_node **bora_trie_slot(struct bora_trie *trie, struct bora_key key)
{
    struct bora_trie_node **slot = &trie->root;
    if (!*slot || bora_key_equal((*slot)->key, key)) /* most hold one item, and need no hash */
        return slot;
    uint64_t path = bora_key_path(key, trie->seed);
    do {
        slot = &(*slot)->child[path % BORA_TRIE_WAYS];
        path /= BORA_TRIE_WAYS;
    } while (*slot && !bora_key_equal((*slot)->key, key));
    return slot;
}

/* Puts `node` in a slot, in place of the node that is there, if any. */
static inline void bora_trie_put(struct bora_trie_node **slot, struct bora_trie_node *node)
{
    if (*slot)
        memcpy(node->child, (*slot)->child, sizeof node->child);
    else
        memset(node->child, 0, sizeof node->child);
    *slot = node;
}

/* Empties an occupied slot. Any leaf below it shares its path, and so can take its place. */
static inline void bora_trie_remove(struct bora_trie_node **slot)
{
    bora_assume(*slot);
    struct bora_trie_node **leaf = slot;
    for (unsigned way = 0; way < BORA_TRIE_WAYS;) {
        if ((*leaf)->child[way]) {
            leaf = &(*leaf)->child[way];
            way = 0;
        } else {
            way++;
        }
    }
    struct bora_trie_node *moved = *leaf;
    *leaf = NULL;
    if (leaf != slot)
        bora_trie_put(slot, moved);
}
