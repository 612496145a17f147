#include "engine/runtime/data_writer.h"

#define CHANGES_PER_BATCH 64
#define WEIGHT_PER_BATCH (16 * 1024)

/* So that one sample can be serialised while another, larger than the window, is on the wire. */
#define SAMPLES_ALWAYS_ALLOWED 2

/* ---- The worker's side ---- */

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
    bora_signal_raise(&writer->progress);

    if (bora_unlikely(atomic_load_explicit(&writer->replaced, memory_order_relaxed)))
        bora_counter_add(&context->counters[BORA_COUNT_REPLACED],
                         atomic_exchange_explicit(&writer->replaced, 0, memory_order_relaxed));
}

static void run_job(struct bora_job *job, struct bora_context *context)
{
    struct bora_data_writer *writer = BORA_CONTAINER(job, struct bora_data_writer, protocol.job);
    if (bora_unlikely(context->outbox.blocked ||
                      (writer->protocol.local_callers && !context->may_call))) {
        bora_schedule(context, job);
        return;
    }
    if (!writer->protocol.batch)
        pull_batch(writer);
    bora_stateful_writer_run(&writer->protocol, context);
    report_progress(writer, context);
    if (!bora_writer_ring_empty(&writer->ring))
        bora_schedule(context, job);
}

/* At once, so that what was written before a match was made goes out before it too. */
static void on_wake(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    run_job(&BORA_CONTAINER(task, struct bora_data_writer, wake)->protocol.job, context);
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

/* ---- The writing threads' side ---- */

static void free_memory(struct bora_data_writer *writer)
{
    bora_change_pool_destroy(&writer->pool);
    pthread_mutex_destroy(&writer->lock);
}

int bora_data_writer_open(struct bora_data_writer *writer,
                          const struct bora_endpoint_config *config, uint32_t window,
                          struct bora_error *error)
{
    const struct bora_endpoint_qos *qos = &config->qos;
    bool blocks = qos->reliable && qos->keep_all;
    writer->runtime = config->runtime;
    writer->home = bora_endpoint_home(config);
    writer->keep_all = qos->keep_all;
    writer->max_blocking_time = blocks ? qos->max_blocking_time : 0;
    writer->window = blocks ? window : UINT64_MAX;
    writer->capacity = UINT64_MAX;
    if (config->max_samples)
        writer->capacity =
            (uint64_t)config->max_samples + (qos->keep_all ? 0 : BORA_KEEP_LAST_BACKLOG);
    writer->wake.run = on_wake;
    bora_lock_init(&writer->lock);
    bora_stateful_writer_init(&writer->protocol, qos->keep_all ? 0 : qos->depth, qos->durability,
                              bora_endpoint_seed(config->runtime));
    writer->protocol.job.run = run_job;
    writer->protocol.on_matched = on_matched;
    /* Ask in good time, whichever limit is the nearer. */
    writer->protocol.heartbeat_weight = window / 4;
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

/* The worker's figures are read again only when the last ones seen are not enough. */
static bool has_capacity(struct bora_data_writer *writer)
{
    uint64_t out = writer->ring.pushed + writer->loans;
    if (bora_unlikely(out - writer->known_released >= writer->capacity))
        writer->known_released = atomic_load_explicit(&writer->released, memory_order_acquire);
    return out - writer->known_released < writer->capacity && !bora_writer_ring_full(&writer->ring);
}

static bool window_is_open(struct bora_data_writer *writer)
{
    if (bora_likely(writer->written_weight - writer->known_settled_weight < writer->window))
        return true;
    writer->known_settled_weight =
        atomic_load_explicit(&writer->settled_weight, memory_order_acquire);
    return writer->written_weight - writer->known_settled_weight < writer->window ||
           writer->ring.pushed - atomic_load_explicit(&writer->done, memory_order_acquire) <
               SAMPLES_ALWAYS_ALLOWED;
}

/* Transmits on this thread, if it can have the worker without waiting. */
static bool transmit_here(struct bora_data_writer *writer)
{
    struct bora_worker *home = writer->home;
    if (bora_current_worker == home) {
        /* Callbacks must not nest, and this may be one that the writer's own job is running. */
        if (writer->protocol.local_callers)
            return false;
        run_job(&writer->protocol.job, &home->context);
        return true;
    }
    if (bora_current_worker || !bora_worker_claim(home))
        return false;
    run_job(&writer->protocol.job, &home->context);
    bora_worker_release(home);
    return true;
}

static void wake_worker(struct bora_data_writer *writer)
{
    struct bora_worker *home = writer->home;
    if (bora_current_worker == home)
        bora_schedule(&home->context, &writer->protocol.job);
    else if (home->mode != BORA_RUN_SLEEPING || !transmit_here(writer))
        bora_mailbox_post(&home->home.mailbox, &writer->wake, 1);
}

static bool has_room(struct bora_data_writer *writer, bool loaned)
{
    writer->loans -= loaned; /* a loan has its place already */
    bool room = has_capacity(writer) && window_is_open(writer);
    writer->loans += loaned;
    return room;
}

/* Keep-all only. The lock is let go while waiting, and is not held after a failure. */
static int wait_for_room(struct bora_data_writer *writer, bool loaned)
{
    struct bora_wait wait = {.runtime = writer->runtime,
                             .signal = &writer->progress,
                             .timeout = writer->max_blocking_time};
    if (!has_capacity(writer))
        transmit_here(writer);
    while (!has_room(writer, loaned)) {
        pthread_mutex_unlock(&writer->lock);
        int result = bora_wait_more(&wait);
        if (result < 0)
            return writer->window == UINT64_MAX ? -ENOBUFS : result;
        pthread_mutex_lock(&writer->lock);
    }
    return 0;
}

static int lock_with_room(struct bora_data_writer *writer, bool loaned)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (bora_unlikely(result < 0))
        return result;
    return !writer->keep_all || bora_likely(has_room(writer, loaned))
               ? 0
               : wait_for_room(writer, loaned);
}

int bora_data_writer_begin(struct bora_data_writer *writer, size_t size,
                           struct bora_change **change)
{
    int result = lock_with_room(writer, false);
    if (bora_unlikely(result < 0))
        return result;
    if (bora_likely(*change = bora_change_pool_take(&writer->pool, size)))
        return 0;
    pthread_mutex_unlock(&writer->lock);
    return writer->pool.reserved ? -ENOBUFS : -ENOMEM;
}

/* Keep-last only, when the way to the worker is full. */
static bool squeeze_in(struct bora_data_writer *writer, struct bora_change *change)
{
    transmit_here(writer);
    struct bora_change *replaced =
        has_capacity(writer) ? NULL : bora_writer_ring_replace(&writer->ring, change);
    if (replaced) {
        bora_change_pool_put(&writer->pool, replaced);
        atomic_fetch_add_explicit(&writer->replaced, 1, memory_order_relaxed);
        return true;
    }
    if (!has_capacity(writer)) /* which it may have now, if the worker won the race */
        return false;
    bora_writer_ring_push(&writer->ring, change);
    return true;
}

static bool submit(struct bora_data_writer *writer, struct bora_change *change)
{
    if (bora_unlikely(!writer->keep_all && !has_capacity(writer)))
        return squeeze_in(writer, change);
    writer->written_weight += bora_change_weight(change->size);
    bora_writer_ring_push(&writer->ring, change);
    return true;
}

static int unlock_and_wake(struct bora_data_writer *writer, bool submitted)
{
    pthread_mutex_unlock(&writer->lock);
    if (bora_unlikely(!submitted))
        return -ENOBUFS;
    wake_worker(writer);
    return 0;
}

int bora_data_writer_finish(struct bora_data_writer *writer, struct bora_change *change)
{
    bool submitted = submit(writer, change);
    if (bora_unlikely(!submitted))
        bora_change_pool_put(&writer->pool, change);
    return unlock_and_wake(writer, submitted);
}

void bora_data_writer_lend(struct bora_data_writer *writer)
{
    writer->loans++;
    pthread_mutex_unlock(&writer->lock);
}

int bora_data_writer_commit(struct bora_data_writer *writer, struct bora_change *change)
{
    int result = lock_with_room(writer, true);
    if (result < 0)
        return result;
    writer->loans--;
    bool submitted = submit(writer, change);
    writer->loans += !submitted;
    return unlock_and_wake(writer, submitted);
}

int bora_data_writer_cancel(struct bora_data_writer *writer, struct bora_change *change)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (result < 0)
        return result;
    writer->loans--;
    bora_change_pool_put(&writer->pool, change);
    pthread_mutex_unlock(&writer->lock);
    bora_signal_raise(&writer->progress);
    return 0;
}

bool bora_data_writer_has_loans(struct bora_data_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool has_loans = writer->loans;
    pthread_mutex_unlock(&writer->lock);
    return has_loans;
}

int bora_data_writer_wait_done(struct bora_data_writer *writer, int64_t timeout)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (result < 0)
        return result;
    uint64_t written = writer->ring.pushed; /* the worker numbers changes in this order */
    pthread_mutex_unlock(&writer->lock);
    struct bora_wait wait = {
        .runtime = writer->runtime, .signal = &writer->progress, .timeout = timeout};
    while (atomic_load_explicit(&writer->done, memory_order_acquire) < written &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    return result;
}
