#include "engine/history/vendor_hash.h"

/* One hash can mean different instances to two stacks. */
static struct bora_key name_of(struct bora_key sent, unsigned hashing)
{
    return (struct bora_key){{sent.half[0] ^ bora_key_fold(hashing + 1), ~sent.half[1]}};
}

static struct bora_vendor_hash *alias_of(const struct bora_instance *instance, unsigned hashing)
{
    struct bora_vendor_hash *alias = instance->aliases;
    while (alias && alias->hashing != hashing)
        alias = alias->next;
    return alias;
}

bool bora_vendor_hash_note(struct bora_reader_history *history, struct bora_instance *instance,
                           struct bora_key sent, unsigned hashing, struct bora_vendor_hash *spare)
{
    struct bora_key name = name_of(sent, hashing);
    if (bora_key_equal(sent, instance->node.key) || *bora_trie_slot(&history->aliases, name))
        return false;
    struct bora_vendor_hash *alias = alias_of(instance, hashing);
    if (alias) { /* fastddsgen 2 also hashes an inner struct's members that are no keys */
        bora_trie_remove(bora_trie_slot(&history->aliases, alias->node.key));
    } else {
        *spare = (struct bora_vendor_hash){
            .instance = instance, .next = instance->aliases, .hashing = hashing};
        instance->aliases = alias = spare;
    }
    alias->node.key = name;
    bora_trie_put(bora_trie_slot(&history->aliases, name), &alias->node);
    return alias == spare;
}

struct bora_key bora_vendor_hash_resolve(struct bora_reader_history *history, struct bora_key sent,
                                         unsigned hashing)
{
    struct bora_key name = name_of(sent, hashing);
    struct bora_trie_node *node = *bora_trie_slot(&history->aliases, name);
    if (node)
        return BORA_CONTAINER(node, struct bora_vendor_hash, node)->instance->node.key;
    /* An instance that this stack knows by another hash is not the one that it means. */
    struct bora_instance *namesake = bora_reader_history_find(history, sent);
    return namesake && alias_of(namesake, hashing) ? name : sent;
}

BORA_NOINLINE void bora_vendor_hashes_forget(struct bora_reader_history *history,
                                             struct bora_instance *instance)
{
    for (struct bora_vendor_hash *alias; (alias = instance->aliases);) {
        instance->aliases = alias->next;
        bora_trie_remove(bora_trie_slot(&history->aliases, alias->node.key));
        bora_heap_free(history->heap, alias, sizeof *alias);
    }
}
