/* Admits the samples of stacks whose payloads or key hashes are not the standard's. One that lacks
 * BORA_PEER_SENDS_KEYS ends an instance by its own hash alone, and an MD5 cannot be turned back
 * into a key, so the hash that comes with a value is remembered for as long as its instance is. For
 * the reader's worker. */
#pragma once

#include "engine/history/reader_history.h"
#include "engine/protocol/stateful_reader.h"

struct bora_vendor_hash {
    struct bora_trie_node node;
    struct bora_instance *instance;
    struct bora_vendor_hash
        *next; /* of the instance, which has one at most for each way of hashing */
    unsigned hashing;
};

/* As bora_admit_dated(), for a stream whose `encoding` is not 0. */
enum bora_delivery bora_admit_vendor_sample(struct bora_stream *stream, struct bora_sample *sample,
                                            struct bora_context *context);

/* In each call, `hashing` is the BORA_HASH_FORMS of the writer that sent the hash. */

/* Remembers the hash. `spare` is a block of the history's heap; true if it was used. */
bool bora_vendor_hash_note(struct bora_reader_history *history, struct bora_instance *instance,
                           struct bora_key sent, unsigned hashing, struct bora_vendor_hash *spare);

/* The standard hash of the instance that is meant, or else one that no instance has. */
struct bora_key bora_vendor_hash_resolve(struct bora_reader_history *history, struct bora_key sent,
                                         unsigned hashing);

/* Call before the instance is freed. */
void bora_vendor_hashes_forget(struct bora_reader_history *history, struct bora_instance *instance);
