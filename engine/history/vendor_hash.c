#include "engine/history/vendor_hash.h"

/* One hash can mean different instances to two stacks. */
static struct bora_key name_of(struct bora_key sent, unsigned hashing)
{
    return (struct bora_key){{sent.half[0] ^ bora_key_fold(hashing + 1), ~sent.half[1]}};
}

static struct bora_vendor_hash *hash_of(const struct bora_instance *instance, unsigned hashing)
{
    struct bora_vendor_hash *hash = instance->vendor_hashes;
    while (hash && hash->hashing != hashing)
        hash = hash->next;
    return hash;
}

bool bora_vendor_hash_note(struct bora_reader_history *history, struct bora_instance *instance,
                           struct bora_key sent, unsigned hashing, struct bora_vendor_hash *spare)
{
    struct bora_key name = name_of(sent, hashing);
    if (bora_key_equal(sent, instance->node.key) || *bora_trie_slot(&history->vendor_hashes, name))
        return false;
    struct bora_vendor_hash *hash = hash_of(instance, hashing);
    if (hash) { /* fastddsgen 2 also hashes an inner struct's members that are no keys */
        bora_trie_remove(bora_trie_slot(&history->vendor_hashes, hash->node.key));
    } else {
        *spare = (struct bora_vendor_hash){
            .instance = instance, .next = instance->vendor_hashes, .hashing = hashing};
        instance->vendor_hashes = hash = spare;
    }
    hash->node.key = name;
    bora_trie_put(bora_trie_slot(&history->vendor_hashes, name), &hash->node);
    return hash == spare;
}

struct bora_key bora_vendor_hash_resolve(struct bora_reader_history *history, struct bora_key sent,
                                         unsigned hashing)
{
    struct bora_key name = name_of(sent, hashing);
    struct bora_trie_node *node = *bora_trie_slot(&history->vendor_hashes, name);
    if (node)
        return BORA_CONTAINER(node, struct bora_vendor_hash, node)->instance->node.key;
    /* An instance that this stack knows by another hash is not the one that it means. */
    struct bora_instance *same_hash = bora_reader_history_find(history, sent);
    return same_hash && hash_of(same_hash, hashing) ? name : sent;
}

BORA_NOINLINE void bora_vendor_hashes_forget(struct bora_reader_history *history,
                                             struct bora_instance *instance)
{
    for (struct bora_vendor_hash *hash; (hash = instance->vendor_hashes);) {
        instance->vendor_hashes = hash->next;
        bora_trie_remove(bora_trie_slot(&history->vendor_hashes, hash->node.key));
        bora_heap_free(history->heap, hash, sizeof *hash);
    }
}
