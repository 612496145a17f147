/* A data writer's life, and its worker's side. The writing threads' side is in write_path.c. */
#include "engine/runtime/data_writer.h"

#include "engine/discovery/locator.h"

#define CHANGES_PER_BATCH 64
#define WEIGHT_PER_BATCH (16 * 1024)

static void pull_batch(struct bora_data_writer *writer)
{
    uint64_t weight = 0;
    for (int count = 0; count < CHANGES_PER_BATCH && weight < WEIGHT_PER_BATCH; count++) {
        struct bora_change *change = bora_writer_ring_pop(&writer->ring, !writer->keep_all);
        if (!change)
            break;
        bora_stateful_writer_add(&writer->protocol, change);
        weight += bora_change_weight(change->size);
    }
    bora_counter_add(&writer->pulled_weight, weight);
}

static void count_for_writing_threads(_Atomic uint32_t *pending, bora_counter *counter)
{
    if (bora_unlikely(atomic_load_explicit(pending, memory_order_relaxed)))
        bora_counter_add(counter, atomic_exchange_explicit(pending, 0, memory_order_relaxed));
}

static void on_recount(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    count_for_writing_threads(&BORA_CONTAINER(task, struct bora_data_writer, recount)->refused,
                              &context->counters[BORA_COUNT_REFUSED]);
}

static void name_laggard(struct bora_data_writer *writer)
{
    const struct bora_reader_proxy *proxy = writer->protocol.laggard;
    struct bora_key guid =
        proxy ? bora_guid_key(&proxy->guid.prefix, proxy->guid.entity) : (struct bora_key){{0}};
    atomic_store_explicit(&writer->laggard[0], guid.half[0], memory_order_relaxed);
    atomic_store_explicit(&writer->laggard[1], guid.half[1], memory_order_relaxed);
    atomic_store_explicit(&writer->laggard[2], guid.half[0] + guid.half[1], memory_order_relaxed);
}

bool bora_data_writer_laggard(struct bora_data_writer *writer, struct bora_rtps_guid *reader)
{
    struct bora_key guid = {{atomic_load_explicit(&writer->laggard[0], memory_order_relaxed),
                             atomic_load_explicit(&writer->laggard[1], memory_order_relaxed)}};
    *reader = bora_guid_load(&guid);
    return reader->entity && guid.half[0] + guid.half[1] ==
                                 atomic_load_explicit(&writer->laggard[2], memory_order_relaxed);
}

static void warn_of_group(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_data_writer *writer = BORA_CONTAINER(task, struct bora_data_writer, group_warning);
    bora_log(bora_control_of(context)->discovery.log, BORA_WARNING,
             "topic '%s': bulk data is going to the discovery group 239.255.0.1, which every DDS "
             "host receives: "
             "give its readers another group, or make the topic unicast",
             writer->endpoint.endpoint.topic->name);
}

static void report_progress(struct bora_data_writer *writer, struct bora_context *context)
{
    struct bora_writer_history *history = &writer->protocol.history;
    if (history->released) {
        bora_change_pool_return(&writer->pool, history->released, history->last_released);
        history->released = NULL;
    }
    /* These pair with the acquires in has_capacity(), window_is_open() and waiting. */
    atomic_store_explicit(&writer->released, history->released_count, memory_order_release);
    atomic_store_explicit(&writer->settled_weight, history->settled_weight, memory_order_release);
    atomic_store_explicit(&writer->done, bora_stateful_writer_done(&writer->protocol),
                          memory_order_release);
    name_laggard(writer);
    bora_signal_raise(&writer->progress);

    count_for_writing_threads(&writer->replaced, &context->counters[BORA_COUNT_REPLACED]);
    if (bora_unlikely(writer->protocol.backlogged) && !writer->warned_of_group &&
        bora_stateful_writer_sends_to(&writer->protocol, BORA_DISCOVERY_GROUP)) {
        writer->warned_of_group = true;
        bora_mailbox_post(writer->home->control, &writer->group_warning, 1);
    }
}

static void run_job(struct bora_job *job, struct bora_context *context)
{
    struct bora_data_writer *writer = BORA_CONTAINER(job, struct bora_data_writer, protocol.job);
    if (bora_unlikely(writer->protocol.local_callers && !context->may_call)) {
        bora_schedule(context, job);
        return;
    }
    if (!writer->protocol.batch)
        pull_batch(writer);
    bora_stateful_writer_run(&writer->protocol, !bora_writer_ring_empty(&writer->ring), context);
    report_progress(writer, context);
}

/* At once, so that what was written before a match was made goes out before it too. A job that is
 * waiting already keeps its turn. */
static void on_wake(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_job *job = &BORA_CONTAINER(task, struct bora_data_writer, wake)->protocol.job;
    if (!bora_linked(&job->link))
        run_job(job, context);
}

static void on_matched(struct bora_stateful_writer *protocol, int change)
{
    bora_match_counts_change(
        &BORA_CONTAINER(protocol, struct bora_data_writer, protocol)->endpoint.counts, change);
}

static bool close_on_worker(void *argument, struct bora_context *context)
{
    struct bora_data_writer *writer = argument;
    bora_stateful_writer_close(&writer->protocol, context);
    return true;
}

static void free_memory(struct bora_data_writer *writer)
{
    bora_change_pool_destroy(&writer->pool);
    pthread_mutex_destroy(&writer->lock);
}

int bora_data_writer_open(struct bora_data_writer *writer,
                          const struct bora_endpoint_config *config,
                          const struct bora_flow_control *flow, struct bora_error *error)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    bool blocks = qos->reliable && qos->keep_all;
    writer->runtime = config->runtime;
    writer->home = bora_endpoint_home(config);
    writer->keep_all = qos->keep_all;
    writer->depth = qos->depth;
    writer->max_blocking_time = blocks ? qos->max_blocking_time : 0;
    writer->window = blocks ? flow->window : UINT64_MAX;
    writer->capacity = UINT64_MAX;
    if (config->max_samples)
        writer->capacity =
            (uint64_t)config->max_samples + (qos->keep_all ? 0 : BORA_KEEP_LAST_BACKLOG);
    writer->wake.run = on_wake;
    writer->recount.run = on_recount;
    writer->group_warning.run = warn_of_group;
    bora_lock_init(&writer->lock);
    bora_stateful_writer_init(&writer->protocol, qos->keep_all ? 0 : qos->depth, qos->durability,
                              bora_endpoint_seed(config->runtime));
    writer->protocol.job.run = run_job;
    writer->protocol.job.priority = qos->transport_priority;
    writer->protocol.bytes_per_second = flow->bytes_per_second;
    writer->protocol.on_matched = on_matched;
    writer->protocol.excuses = true;
    /* Ask in good time, whichever limit is the nearer. */
    writer->protocol.heartbeat_weight = flow->window / 4;
    writer->protocol.heartbeat_samples = writer->capacity / 4;
    writer->endpoint.writer = &writer->protocol;

    /* One more than the capacity, to hold a sample while it replaces another. */
    int result = 0;
    if (config->max_samples && config->max_payload_size &&
        !bora_change_pool_reserve(&writer->pool, config->max_payload_size, writer->capacity + 1))
        result = bora_fail(error, -ENOMEM, "cannot reserve %u samples of %zu bytes",
                           config->max_samples, config->max_payload_size);
    if (result == 0)
        result = bora_endpoint_publish(&writer->endpoint, config, error);
    if (result < 0)
        free_memory(writer);
    return result;
}

void bora_data_writer_close(struct bora_data_writer *writer)
{
    bora_endpoint_retract(&writer->endpoint, writer->runtime, writer->home, close_on_worker,
                          writer);
    free_memory(writer);
}
