/* The instances that a writer has registered. They belong to one writing thread at a time, and take
 * memory only at a new high-water mark. Zeroed, with a seed, is empty. */
#pragma once

#include "engine/base/treap.h"

struct bora_writer_instance {
    struct bora_trie_node by_key;
    struct bora_treap_node by_handle;
    struct bora_writer_instance *next_free;
    uint64_t last_sequence; /* these two only under a limit on samples per instance */
    uint32_t unsettled;
    bool disposed;
    uint32_t key_size;
    uint32_t key_capacity;
    uint8_t key[];
};

struct bora_writer_instances {
    struct bora_trie by_key;
    struct bora_treap by_handle;
    struct bora_writer_instance *free;
    uint64_t handle_salt; /* see instance_handle.h */
    uint64_t count;
};

/* False if memory is short. */
bool bora_writer_instances_reserve(struct bora_writer_instances *instances, size_t count,
                                   size_t key_size);
void bora_writer_instances_destroy(struct bora_writer_instances *instances);

/* Each is NULL if there is none. */
static inline struct bora_writer_instance *
bora_writer_instances_find(struct bora_writer_instances *instances, struct bora_key key)
{
    return (struct bora_writer_instance *)*bora_trie_slot(&instances->by_key, key);
}

struct bora_writer_instance *
bora_writer_instances_find_handle(struct bora_writer_instances *instances, uint64_t handle);

/* The caller fills in the key. NULL if memory is short. */
struct bora_writer_instance *bora_writer_instances_add(struct bora_writer_instances *instances,
                                                       struct bora_key key, size_t key_size);
void bora_writer_instances_remove(struct bora_writer_instances *instances,
                                  struct bora_writer_instance *instance);
