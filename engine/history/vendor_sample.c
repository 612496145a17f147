/* Admits the samples of a writer whose payloads or key hashes may not be like ours. */
#include "engine/history/admission_parts.h"
#include "engine/history/vendor_hash.h"

/* Admits a copy in the local encoding. The original is left to the caller, whatever happens. One
 * that cannot be converted is admitted as a payload that no type passes, and so counted like any
 * other. */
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
