#include "engine/runtime/data_reader.h"

/* A shorter overrun may only be the host's noise, and is logged as information. */
#define ALARMING_OVERRUN (100 * BORA_MILLISECOND)

static inline enum bora_delivery hand_to_user(struct bora_data_reader *reader,
                                              struct bora_sample *sample,
                                              struct bora_context *context)
{
    if (!reader->keyed)
        sample->key_hash = (struct bora_key){{0}};
    enum bora_delivery delivery = BORA_CONSUMED;
    if (reader->on_sample) {
        bora_worker_note_callback(reader->home, &reader->overrun);
        reader->on_sample(reader, sample);
    } else {
        delivery = bora_reader_history_add(&reader->history, sample, context);
        if (bora_unlikely(delivery != BORA_KEPT))
            return delivery;
        bora_worker_spread_news(reader->home, &reader->news);
    }
    bora_count(context, BORA_COUNT_DELIVERED);
    return delivery;
}

/* The key hash that a peer sends is used only when there is no key to work it out from. */
static bool passes(bora_payload_check *check, struct bora_sample *sample,
                   struct bora_context *context)
{
    if (bora_likely(!check ||
                    check(sample->payload, sample->size, (uint8_t *)&sample->key_hash) == 0))
        return true;
    bora_count(context, BORA_COUNT_BAD_PAYLOAD);
    return false;
}

static enum bora_delivery deliver_notice(struct bora_data_reader *reader,
                                         struct bora_sample *sample, struct bora_context *context)
{
    if (!reader->instance_events || !(sample->traits & BORA_NOT_ALIVE))
        return BORA_IGNORED;
    if (reader->keyed && sample->size && !passes(reader->check_key, sample, context))
        return BORA_REJECTED;
    if (reader->keyed && !sample->size && !(sample->traits & BORA_HAS_KEY_HASH)) {
        bora_count(context, BORA_COUNT_BAD_PAYLOAD);
        return BORA_REJECTED;
    }
    return hand_to_user(reader, sample, context);
}

/* A last value and the end of its instance in one sample, as Cyclone's dds_writedispose sends. */
static enum bora_delivery deliver_last_value(struct bora_data_reader *reader,
                                             struct bora_sample *sample,
                                             struct bora_context *context)
{
    if (reader->instance_events && !bora_reader_history_has_room_for_notice(&reader->history))
        return BORA_FULL;
    struct bora_sample notice = *sample;
    notice.block_size = notice.size = notice.lost = 0;
    notice.buffer = NULL;
    sample->traits &= ~(uint32_t)BORA_NOT_ALIVE;
    enum bora_delivery delivery = hand_to_user(reader, sample, context);
    if (delivery >= BORA_FULL)
        sample->traits = notice.traits;
    else if (reader->instance_events && hand_to_user(reader, &notice, context) == BORA_SHORT)
        bora_count(context, BORA_COUNT_NO_MEMORY);
    return delivery;
}

static enum bora_delivery deliver(struct bora_stateful_reader *protocol, struct bora_sample *sample,
                                  struct bora_context *context)
{
    struct bora_data_reader *reader = BORA_CONTAINER(protocol, struct bora_data_reader, protocol);
    if (bora_unlikely(!sample->size || (sample->traits & BORA_KEY_ONLY)))
        return deliver_notice(reader, sample, context);
    if (bora_unlikely(!passes(reader->check, sample, context)))
        return BORA_REJECTED;
    if (bora_unlikely(sample->traits & BORA_NOT_ALIVE))
        return deliver_last_value(reader, sample, context);
    return hand_to_user(reader, sample, context);
}

static void on_resume(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    bora_stateful_reader_resume(&BORA_CONTAINER(task, struct bora_data_reader, resume)->protocol,
                                context);
}

static void log_overrun(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_data_reader *reader = BORA_CONTAINER(task, struct bora_data_reader, overrun.task);
    uint64_t duration = atomic_load_explicit(&reader->overrun.duration, memory_order_relaxed);
    uint64_t reports = ++reader->overrun_reports;
    if (duration >= ALARMING_OVERRUN || (reports & (reports - 1)) == 0)
        bora_log(bora_control_of(context)->discovery.log,
                 duration >= ALARMING_OVERRUN ? BORA_WARNING : BORA_INFO,
                 "topic '%s': inline callbacks held worker %u for %.1f ms", reader->topic->name,
                 reader->home->index, (double)duration / BORA_MILLISECOND);
}

static bool close_on_worker(void *argument, struct bora_context *context)
{
    (void)context;
    struct bora_data_reader *reader = argument;
    bora_unlink(&reader->news.link);
    bora_former_writers_clear(&reader->protocol.former, reader->protocol.heap);
    return bora_reader_history_clear(&reader->history);
}

static void free_memory(struct bora_data_reader *reader)
{
    bora_control_lock(&reader->runtime->control);
    bora_unlink(&reader->own_heap.link);
    bora_control_unlock(&reader->runtime->control);
    bora_heap_destroy(&reader->own_heap);
    pthread_mutex_destroy(&reader->lock);
}

static int reserve(struct bora_data_reader *reader, const struct bora_endpoint_config *config,
                   struct bora_error *error)
{
    if (!bora_reader_history_reserve(&reader->history, config->description.keyed,
                                     config->max_payload_size))
        return bora_fail(error, -ENOMEM, "cannot reserve %u samples of %zu bytes",
                         config->max_samples, config->max_payload_size);
    bora_control_lock(&reader->runtime->control);
    bora_control_adopt_heap(&reader->runtime->control, &reader->own_heap);
    bora_control_unlock(&reader->runtime->control);
    return 0;
}

int bora_data_reader_open(struct bora_data_reader *reader,
                          const struct bora_endpoint_config *config, struct bora_error *error)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    reader->keyed = config->description.keyed;
    reader->runtime = config->runtime;
    reader->home = bora_endpoint_home(config);
    reader->topic = config->description.topic;
    reader->resume.run = on_resume;
    reader->overrun.task.run = log_overrun;
    reader->endpoint.reader = &reader->protocol;
    bora_lock_init(&reader->lock);

    struct bora_heap *heap = config->max_samples ? &reader->own_heap : &reader->home->heap;
    reader->protocol = (struct bora_stateful_reader){.deliver = deliver,
                                                     .heap = heap,
                                                     .max_sample_size = config->max_sample_size,
                                                     .reliable = qos->reliable,
                                                     .calls_user = reader->on_sample != NULL};
    bora_list_init(&reader->protocol.stalls);
    reader->protocol.former.by_guid.seed = bora_endpoint_seed(config->runtime);
    bora_reader_history_init(&reader->history, heap, qos->keep_all ? 0 : qos->depth,
                             config->max_samples, reader->protocol.former.by_guid.seed);

    int result = config->max_samples ? reserve(reader, config, error) : 0;
    if (result == 0)
        result = bora_endpoint_publish(&reader->endpoint, config, error);
    if (result < 0)
        free_memory(reader);
    return result;
}

void bora_data_reader_close(struct bora_data_reader *reader)
{
    bora_endpoint_retract(&reader->endpoint, reader->runtime, reader->home, close_on_worker,
                          reader);
    free_memory(reader);
}

void bora_data_reader_return(struct bora_data_reader *reader, struct bora_sample *first)
{
    if (first && bora_unlikely(bora_reader_history_return(&reader->history, first)))
        bora_mailbox_post(&reader->home->home.mailbox, &reader->resume, 1);
}

int bora_data_reader_wait(struct bora_data_reader *reader, int64_t timeout)
{
    struct bora_wait wait = {
        .runtime = reader->runtime, .signal = &reader->news.signal, .timeout = timeout};
    for (;;) {
        int result = bora_lock_endpoint(&reader->lock);
        if (result < 0)
            return result;
        bool ready = bora_reader_history_has_samples(&reader->history);
        pthread_mutex_unlock(&reader->lock);
        if (ready || (result = bora_wait_more(&wait)) < 0)
            return result;
    }
}
