#include "engine/protocol/former_writers.h"

struct former_writer {
    struct bora_trie_node node;
    struct bora_link link;
    uint64_t next;
};

static uint64_t take(struct bora_former_writers *former, struct bora_heap *heap,
                     struct bora_key key)
{
    struct bora_trie_node **slot = bora_trie_slot(&former->by_guid, key);
    if (!*slot)
        return 0;
    struct former_writer *writer = BORA_CONTAINER(*slot, struct former_writer, node);
    uint64_t next = writer->next;
    bora_trie_remove(slot);
    bora_unlink(&writer->link);
    bora_heap_free(heap, writer, sizeof *writer);
    former->count--;
    return next;
}

static void forget_oldest(struct bora_former_writers *former, struct bora_heap *heap)
{
    take(former, heap, BORA_CONTAINER(former->by_age.next, struct former_writer, link)->node.key);
}

void bora_former_writers_add(struct bora_former_writers *former, struct bora_heap *heap,
                             const struct bora_rtps_guid *guid, uint64_t next)
{
    struct bora_key key = bora_guid_key(&guid->prefix, guid->entity);
    next = bora_max(next, take(former, heap, key));
    if (former->count == BORA_FORMER_WRITERS)
        forget_oldest(former, heap);
    struct former_writer *writer = bora_heap_allocate(heap, sizeof *writer);
    if (!writer)
        return;
    if (former->count++ == 0)
        bora_list_init(&former->by_age);
    writer->node.key = key;
    writer->next = next;
    bora_trie_put(bora_trie_slot(&former->by_guid, key), &writer->node);
    bora_list_append(&former->by_age, &writer->link);
}

uint64_t bora_former_writers_take(struct bora_former_writers *former, struct bora_heap *heap,
                                  const struct bora_rtps_guid *guid)
{
    return take(former, heap, bora_guid_key(&guid->prefix, guid->entity));
}

void bora_former_writers_clear(struct bora_former_writers *former, struct bora_heap *heap)
{
    while (former->count)
        forget_oldest(former, heap);
}
