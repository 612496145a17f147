/* An intrusive ordered map with 64-bit keys, for one thread. A node's priority is a hash of its
 * key, so keys that count up still give a balanced tree. It never allocates. Zeroed is empty. */
#pragma once

#include "engine/base/trie.h"

struct bora_treap_node {
    struct bora_treap_node *child[2]; /* lower keys, and higher */
    uint64_t key;
    uint64_t tiebreak; /* orders equal keys; a secret one keeps a peer from unbalancing the tree */
};

struct bora_treap {
    struct bora_treap_node *root;
};

static inline bool bora_treap_outranks(const struct bora_treap_node *one,
                                       const struct bora_treap_node *other)
{
    return bora_key_path((struct bora_key){{one->key, one->tiebreak}}, 0) >
           bora_key_path((struct bora_key){{other->key, other->tiebreak}}, 0);
}

static inline bool bora_treap_precedes(const struct bora_treap_node *one,
                                       const struct bora_treap_node *other)
{
    return one->key != other->key ? one->key < other->key : one->tiebreak < other->tiebreak;
}

/* NULL if the map is empty. */
static inline struct bora_treap_node *bora_treap_last(const struct bora_treap *treap)
{
    struct bora_treap_node *node = treap->root;
    while (node && node->child[1])
        node = node->child[1];
    return node;
}

/* The node with the lowest key from `key` on, or NULL. */
static inline struct bora_treap_node *bora_treap_from(const struct bora_treap *treap, uint64_t key)
{
    struct bora_treap_node *best = NULL;
    for (struct bora_treap_node *node = treap->root; node; node = node->child[node->key < key]) {
        if (node->key == key)
            return node;
        if (node->key > key)
            best = node;
    }
    return best;
}

static inline struct bora_treap_node *bora_treap_find(const struct bora_treap *treap, uint64_t key)
{
    struct bora_treap_node *node = bora_treap_from(treap, key);
    return node && node->key == key ? node : NULL;
}

/* No other node may have both its key and its tiebreak. */
static inline void bora_treap_insert(struct bora_treap *treap, struct bora_treap_node *node)
{
    struct bora_treap_node **slot = &treap->root;
    while (*slot && bora_treap_outranks(*slot, node))
        slot = &(*slot)->child[bora_treap_precedes(*slot, node)];
    /* What hung there is split into the node's two subtrees. */
    struct bora_treap_node **ends[2] = {&node->child[0], &node->child[1]};
    for (struct bora_treap_node *rest = *slot; rest;) {
        bool higher = bora_treap_precedes(node, rest);
        *ends[higher] = rest;
        ends[higher] = &rest->child[!higher];
        rest = *ends[higher];
    }
    *ends[0] = *ends[1] = NULL;
    *slot = node;
}

/* The node must be in the map. */
static inline void bora_treap_remove(struct bora_treap *treap, struct bora_treap_node *node)
{
    struct bora_treap_node **slot = &treap->root;
    while (*slot != node)
        slot = &(*slot)->child[bora_treap_precedes(*slot, node)];
    struct bora_treap_node *sides[2] = {node->child[0], node->child[1]};
    while (sides[0] && sides[1]) {
        bool higher = bora_treap_outranks(sides[1], sides[0]);
        *slot = sides[higher];
        slot = &sides[higher]->child[!higher];
        sides[higher] = *slot;
    }
    *slot = sides[0] ? sides[0] : sides[1];
}
