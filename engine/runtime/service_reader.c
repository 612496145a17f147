#include "engine/runtime/data_reader.h"

/* A keep-last writer never waits for acknowledgements, so this bounds what a slow disk leaves in
 * memory. Each sample counts for its bookkeeping too. */
#define MAX_WEIGHT (32u << 20)
#define SAMPLE_WEIGHT 512

static struct bora_writer_proxy *proxy_of(struct bora_stream *stream)
{
    return BORA_CONTAINER(stream, struct bora_writer_proxy, stream);
}

enum bora_delivery bora_service_reader_deliver(struct bora_stateful_reader *protocol,
                                               struct bora_stream *stream,
                                               struct bora_sample *sample,
                                               struct bora_context *context)
{
    struct bora_data_reader *reader = BORA_CONTAINER(protocol, struct bora_data_reader, protocol);
    struct bora_unacknowledged *waiting = &reader->unacknowledged;
    struct bora_matched_writer *writer = stream->writer;
    if (waiting->weight >= MAX_WEIGHT)
        return BORA_FULL;
    if (reader->admission.opaque && !(sample->traits & BORA_HAS_KEY_HASH))
        sample->key_hash = (struct bora_key){{UINT64_MAX, UINT64_MAX}};
    uint64_t sequence = sample->sequence, weight = SAMPLE_WEIGHT + sample->size;
    atomic_store_explicit(&waiting->any, true, memory_order_relaxed);
    enum bora_delivery delivery = bora_admit(protocol, stream, sample, context);
    if (delivery >= BORA_FULL)
        return delivery;
    waiting->weight += weight;
    writer->delivered_until = sequence + 1;
    if (!bora_linked(&writer->durable_link)) {
        proxy_of(stream)->withheld_from = writer->checkpoint = sequence;
        bora_list_append(&waiting->writers, &writer->durable_link);
    }
    return delivery;
}

static bool checkpoint(void *argument, struct bora_context *context)
{
    (void)context;
    struct bora_unacknowledged *waiting = argument;
    BORA_LIST_EACH(struct bora_matched_writer, writer, &waiting->writers, durable_link) {
        writer->checkpoint = writer->delivered_until;
    }
    waiting->weight_at_checkpoint = waiting->weight;
    return true;
}

bool bora_service_reader_checkpoint(struct bora_data_reader *reader)
{
    return atomic_load_explicit(&reader->unacknowledged.any, memory_order_relaxed) &&
           bora_worker_call(reader->endpoint.home, checkpoint, &reader->unacknowledged);
}

static bool acknowledge(void *argument, struct bora_context *context)
{
    struct bora_data_reader *reader = argument;
    struct bora_unacknowledged *waiting = &reader->unacknowledged;
    BORA_LIST_EACH(struct bora_matched_writer, writer, &waiting->writers, durable_link) {
        struct bora_writer_proxy *proxy = proxy_of(writer->stream);
        proxy->withheld_from =
            writer->checkpoint < writer->delivered_until ? writer->checkpoint : 0;
        if (!proxy->withheld_from)
            bora_unlink(&writer->durable_link);
        bora_schedule(context, &proxy->reply);
    }
    waiting->weight -= waiting->weight_at_checkpoint;
    waiting->weight_at_checkpoint = 0;
    atomic_store_explicit(&waiting->any, waiting->weight != 0, memory_order_relaxed);
    bora_stateful_reader_resume(&reader->protocol, context);
    return true;
}

void bora_service_reader_acknowledge(struct bora_data_reader *reader)
{
    bora_worker_call(reader->endpoint.home, acknowledge, reader);
}
