#include "engine/history/vendor_hash.h"

#include "engine/history/admission.h"

/* The trie's key includes the way of hashing, as one hash can mean two instances to two stacks. */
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

/* Admits a copy in the local encoding, and leaves the original to the caller. A payload that cannot
 * be converted becomes a single byte, which every type rejects and counts as malformed. */
static enum bora_delivery admit_converted(struct bora_stream *stream, struct bora_sample *sample,
                                          struct bora_context *context)
{
    const struct bora_converter *converter = stream->writer->admission->converter;
    struct bora_heap *heap = stream->writer->admission->history.heap;
    struct bora_conversion conversion = {sample->payload, sample->size,
                                         sample->traits & BORA_KEY_ONLY, stream->encoding,
                                         stream->encoding & BORA_ENCODING_VERSIONS};
    size_t size = converter->measure(converter, &conversion);
    struct bora_sample *copy = bora_sample_allocate(heap, sample, bora_max(size, 1));
    if (!copy)
        return BORA_SHORT;
    copy->buffer = NULL;
    copy->payload = (const uint8_t *)(copy + 1);
    copy->size = (uint32_t)bora_max(size, 1);
    if (size)
        converter->convert(converter, &conversion, copy + 1, size);
    enum bora_delivery delivery = bora_admit_dated(stream, copy, context);
    if (delivery == BORA_KEPT)
        return BORA_CONSUMED;
    sample->key_hash = copy->key_hash;
    bora_sample_free(heap, copy);
    return delivery;
}

/* The instance of a value that has just been offered, or NULL. */
static struct bora_instance *instance_of(struct bora_matched_writer *writer,
                                         const struct bora_sample *value,
                                         enum bora_delivery delivery)
{
    if (delivery == BORA_IGNORED)
        return bora_reader_history_find(&writer->admission->history, value->key_hash);
    return delivery < BORA_IGNORED && writer->recent ? writer->recent->instance : NULL;
}

BORA_NOINLINE enum bora_delivery bora_admit_vendor_sample(struct bora_stream *stream,
                                                          struct bora_sample *sample,
                                                          struct bora_context *context)
{
    struct bora_reader_history *history = &stream->writer->admission->history;
    struct bora_key sent = sample->key_hash;
    unsigned hashing = stream->encoding & BORA_HASH_FORMS;
    bool hashed = stream->encoding & BORA_HASH_UNTRUSTED && sample->traits & BORA_HAS_KEY_HASH;
    struct bora_vendor_hash *spare = NULL;
    if (hashed && !sample->size)
        sample->key_hash = bora_vendor_hash_resolve(history, sent, hashing);
    else if (hashed && !(sample->traits & BORA_NOT_ALIVE) &&
             !(spare = bora_heap_allocate(history->heap, sizeof *spare)))
        return BORA_SHORT;

    enum bora_delivery delivery = sample->size && stream->encoding & BORA_PAYLOAD_FORMS
                                      ? admit_converted(stream, sample, context)
                                      : bora_admit_dated(stream, sample, context);
    struct bora_instance *instance = spare ? instance_of(stream->writer, sample, delivery) : NULL;
    if (spare && !(instance && bora_vendor_hash_note(history, instance, sent, hashing, spare)))
        bora_heap_free(history->heap, spare, sizeof *spare);
    if (delivery >= BORA_FULL) /* it will be offered again */
        sample->key_hash = sent;
    return delivery;
}
