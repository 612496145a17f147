/* The key hashes by which other stacks know a reader's instances, where those are not the
 * standard's. Fast DDS ends an instance by its hash alone, and an MD5 cannot be turned back into a
 * key. So the hash that comes with a value is remembered for as long as its instance is. It all
 * belongs to the reader's worker. */
#pragma once

#include "engine/history/reader_history.h"

struct bora_vendor_hash {
    struct bora_trie_node node;
    struct bora_instance *instance;
    struct bora_vendor_hash
        *next; /* of the instance, which has one at most for each way of hashing */
    unsigned hashing;
};

/* In each call, `hashing` is the BORA_HASH_FORMS of the writer that sent the hash. */

/* `spare` is a block of the history's heap. True if it was used. */
bool bora_vendor_hash_note(struct bora_reader_history *history, struct bora_instance *instance,
                           struct bora_key sent, unsigned hashing, struct bora_vendor_hash *spare);

/* The standard hash of the instance that is meant, or else one that no instance has. */
struct bora_key bora_vendor_hash_resolve(struct bora_reader_history *history, struct bora_key sent,
                                         unsigned hashing);

/* As the instance goes. */
void bora_vendor_hashes_forget(struct bora_reader_history *history, struct bora_instance *instance);
