/* The writing threads' side of a data writer: finding room, and getting the worker's attention. */
#include "engine/runtime/data_writer.h"

/* So that one sample can be serialised while another, larger than the window, is on the wire. */
#define SAMPLES_ALWAYS_ALLOWED 2

/* Unsent bytes at which a writer counts as full, so that large samples do not pile up and go stale.
 */
#define BACKLOG_LIMIT (8u << 20)

/* The worker's figures are read again only when the last ones seen are not enough. */
static bool backlog_is_short(struct bora_data_writer *writer)
{
    if (bora_unlikely(writer->written_weight - writer->known_pulled_weight >= BACKLOG_LIMIT))
        writer->known_pulled_weight = bora_counter_read(&writer->pulled_weight);
    return writer->written_weight - writer->known_pulled_weight < BACKLOG_LIMIT;
}

static bool has_slot(struct bora_data_writer *writer)
{
    uint64_t out = writer->ring.pushed + writer->loans;
    if (bora_unlikely(out - writer->known_released >= writer->capacity))
        writer->known_released = atomic_load_explicit(&writer->released, memory_order_acquire);
    return out - writer->known_released < writer->capacity && !bora_writer_ring_full(&writer->ring);
}

static bool has_capacity(struct bora_data_writer *writer)
{
    return has_slot(writer) && backlog_is_short(writer);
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
        writer->protocol.job.run(&writer->protocol.job, &home->context);
        return true;
    }
    if (bora_current_worker || !bora_worker_claim(home))
        return false;
    writer->protocol.job.run(&writer->protocol.job, &home->context);
    bora_worker_release(home);
    return true;
}

static bool has_room(struct bora_data_writer *writer, bool loaned)
{
    writer->loans -= loaned; /* a loan has its place already */
    bool room = has_capacity(writer) && window_is_open(writer);
    writer->loans += loaned;
    return room;
}

static int refuse(struct bora_data_writer *writer, int result)
{
    atomic_fetch_add_explicit(&writer->refused, 1, memory_order_relaxed);
    bora_mailbox_post(&writer->home->home.mailbox, &writer->recount, 1);
    return result;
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
            return refuse(writer, writer->window == UINT64_MAX ? -ENOBUFS : result);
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
    return refuse(writer, writer->pool.reserved ? -ENOBUFS : -ENOMEM);
}

/* Keep-last only, when the way to the worker is full. */
static bool replace_unsent(struct bora_data_writer *writer, struct bora_change *change)
{
    uint64_t weight = bora_change_weight(change->size);
    struct bora_change *replaced = bora_writer_ring_replace(&writer->ring, change, writer->depth);
    if (!replaced)
        return false;
    writer->written_weight += weight - bora_change_weight(replaced->size);
    bora_change_pool_put(&writer->pool, replaced);
    atomic_fetch_add_explicit(&writer->replaced, 1, memory_order_relaxed);
    return true;
}

static bool submit(struct bora_data_writer *writer, struct bora_change *change)
{
    if (bora_unlikely(!writer->keep_all && !has_capacity(writer))) {
        transmit_here(writer);
        if (!has_capacity(writer) && replace_unsent(writer, change))
            return true;
        /* What the depth says to keep may pass the byte limit.
         */
        if (!has_slot(writer))
            return false;
    }
    writer->written_weight += bora_change_weight(change->size);
    bora_writer_ring_push(&writer->ring, change);
    return true;
}

/* The worker is told under the lock: a thread preempted half-way through posting would hold up what
 * others write, and only the lock can lend it their priority. A claim is used after unlocking. */
static int unlock_and_wake(struct bora_data_writer *writer, bool submitted)
{
    struct bora_worker *home = writer->home;
    bool claimed = false;
    if (bora_current_worker == home)
        bora_schedule(&home->context, &writer->protocol.job);
    else if (home->mode != BORA_RUN_SLEEPING || bora_current_worker ||
             !(claimed = bora_worker_claim(home)))
        bora_mailbox_post(&home->home.mailbox, &writer->wake, 1);
    pthread_mutex_unlock(&writer->lock);
    if (claimed) {
        writer->wake.run(&writer->wake, 1, &home->context);
        bora_worker_release(home);
    }
    return bora_likely(submitted) ? 0 : refuse(writer, -ENOBUFS);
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
