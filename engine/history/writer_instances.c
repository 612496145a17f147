#include "engine/history/writer_instances.h"

#include "engine/history/instance_handle.h"

_Static_assert(offsetof(struct bora_writer_instance, by_key) == 0, "a node is its instance");

static bool add_free(struct bora_writer_instances *instances, size_t key_size)
{
    size_t size = bora_round_up(sizeof(struct bora_writer_instance) + key_size, BORA_CACHE_LINE);
    struct bora_writer_instance *instance = bora_allocate(size);
    if (!instance)
        return false;
    instance->key_capacity = (uint32_t)(size - sizeof *instance);
    instance->next_free = instances->free;
    instances->free = instance;
    return true;
}

static struct bora_writer_instance *take_free(struct bora_writer_instances *instances)
{
    struct bora_writer_instance *instance = instances->free;
    instances->free = instance->next_free;
    return instance;
}

bool bora_writer_instances_reserve(struct bora_writer_instances *instances, size_t count,
                                   size_t key_size)
{
    while (count && add_free(instances, key_size))
        count--;
    return !count;
}

void bora_writer_instances_destroy(struct bora_writer_instances *instances)
{
    while (instances->by_key.root)
        bora_writer_instances_remove(instances,
                                     (struct bora_writer_instance *)instances->by_key.root);
    while (instances->free)
        free(take_free(instances));
}

struct bora_writer_instance *
bora_writer_instances_find_handle(struct bora_writer_instances *instances, uint64_t handle)
{
    struct bora_treap_node *node = bora_treap_find(&instances->by_handle, handle);
    return node ? BORA_CONTAINER(node, struct bora_writer_instance, by_handle) : NULL;
}

struct bora_writer_instance *bora_writer_instances_add(struct bora_writer_instances *instances,
                                                       struct bora_key key, size_t key_size)
{
    if (instances->free && instances->free->key_capacity < key_size)
        free(take_free(instances));
    if ((!instances->free || instances->free->key_capacity < key_size) &&
        !add_free(instances, key_size))
        return NULL;
    struct bora_writer_instance *instance = take_free(instances);
    instance->by_key.key = key;
    instance->by_handle.key = bora_instance_handle(key, instances->handle_salt);
    instance->by_handle.tiebreak = bora_key_path(key, instances->by_key.seed);
    instance->last_sequence = instance->unsettled = 0;
    instance->disposed = false;
    instance->key_size = (uint32_t)key_size;
    bora_trie_put(bora_trie_slot(&instances->by_key, key), &instance->by_key);
    bora_treap_insert(&instances->by_handle, &instance->by_handle);
    instances->count++;
    return instance;
}

BORA_NOINLINE void bora_writer_instances_remove(struct bora_writer_instances *instances,
                                                struct bora_writer_instance *instance)
{
    bora_trie_remove(bora_trie_slot(&instances->by_key, instance->by_key.key));
    bora_treap_remove(&instances->by_handle, &instance->by_handle);
    instances->count--;
    instance->next_free = instances->free;
    instances->free = instance;
}
