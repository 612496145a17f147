#include "engine/protocol/conversion.h"

/* Copies up to this size are cheap to make again, so they never displace larger ones. */
#define SMALL_COPY 4096

static void move_to_front(struct bora_conversions *conversions, unsigned index,
                          struct bora_copy copy)
{
    memmove(conversions->copies + 1, conversions->copies, index * sizeof copy);
    conversions->copies[0] = copy;
}

static void keep(struct bora_conversions *conversions, struct bora_copy copy)
{
    struct bora_copy *copies = conversions->copies;
    unsigned index = 0;
    while (index < bora_min(conversions->count, BORA_KEPT_COPIES - 1) &&
           copies[index].block_size > SMALL_COPY)
        index++;
    if (index < conversions->count)
        bora_heap_free(conversions->heap, copies[index].change, copies[index].block_size);
    else
        conversions->count++;
    move_to_front(conversions, index, copy);
}

static const struct bora_change *make_copy(struct bora_conversions *conversions,
                                           const struct bora_change *change, unsigned encoding)
{
    const struct bora_converter *converter = conversions->converter;
    struct bora_conversion conversion = {change->payload, change->size,
                                         change->traits & BORA_KEY_ONLY, .to = encoding};
    bool only_hash_differs = bora_change_suits(change, encoding & ~BORA_HASH_FORMS);
    size_t size = only_hash_differs ? change->size : converter->measure(converter, &conversion);
    size_t capacity = conversion.key_only ? BORA_BOTH_KEY_FORMS(size) : size;
    size_t block_size = sizeof *change + capacity + bora_identities_room(change->traits) +
                        (change->traits & BORA_IN_GROUP ? sizeof(struct bora_group_info) : 0);
    struct bora_change *copy = bora_heap_allocate(conversions->heap, block_size);
    if (!copy)
        return NULL;
    memcpy(copy, change, offsetof(struct bora_change, payload));
    copy->next = NULL;
    copy->counted = false; /* it is in the heap, so it must never be lent */
    copy->size = (uint32_t)size;
    copy->traits &= ~BORA_HAS_FLAT_KEY;
    if (!size)
        copy->traits = BORA_NOT_UNDERSTOOD;
    else if (only_hash_differs)
        memcpy(copy->payload, change->payload, size);
    else
        converter->convert(converter, &conversion, copy->payload, size);
    if (size && change->traits & BORA_HAS_FLAT_KEY && !(encoding & BORA_PAYLOAD_FORMS))
        bora_change_add_flat_key(copy, capacity, converter->flattener);
    struct bora_data data = bora_change_data(change);
    bora_identities_store(copy->payload + bora_change_identities_offset(copy), data.identities,
                          copy->traits);
    if (copy->traits & BORA_IN_GROUP)
        bora_change_set_group_info(copy, &data.group);
    /* Every sample carries the hash, so that a value and its dispose name the same instance even if
     * the reader would have worked out another. */
    if (size && encoding & BORA_HASH_FORMS) {
        converter->rehash(converter, &conversion, &copy->instance.key);
        copy->traits |= BORA_HAS_KEY_HASH;
    }
    keep(conversions, (struct bora_copy){copy, (uint32_t)block_size, encoding});
    return copy;
}

BORA_NOINLINE const struct bora_change *bora_convert_change(struct bora_conversions *conversions,
                                                            const struct bora_change *change,
                                                            unsigned encoding)
{
    for (unsigned i = 0; i < conversions->count; i++) {
        struct bora_copy copy = conversions->copies[i];
        if (copy.change->sequence == change->sequence && copy.encoding == encoding) {
            move_to_front(conversions, i, copy);
            return copy.change;
        }
    }
    return make_copy(conversions, change, encoding);
}

BORA_NOINLINE void bora_conversions_clear(struct bora_conversions *conversions)
{
    while (conversions->count) {
        struct bora_copy copy = conversions->copies[--conversions->count];
        bora_heap_free(conversions->heap, copy.change, copy.block_size);
    }
}
