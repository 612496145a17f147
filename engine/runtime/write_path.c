/* The writing threads' side of a data writer: finding room, and passing changes to the worker. */
#include "engine/runtime/data_writer.h"

/* So that one sample can be serialised while another, larger than the window, is on the wire. */
#define SAMPLES_ALWAYS_ALLOWED 2

/* Unsent bytes that make a writer full, so that large samples do not pile up and go stale. */
#define BACKLOG_LIMIT (8u << 20)

/* With so little room left, a writer needs prompt acknowledgements. */
#define LOW_ROOM 4

/* These bound how long one caller keeps the lock, and the worker from hearing of its samples. */
#define SAMPLES_PER_HOLD 64
#define LARGEST_HELD_SAMPLE 1024

/* The most that a suspended writer holds back: some bytes, and a part of its ring. */
#define MOST_HELD_WEIGHT (64u << 10)
#define HELD_PART_OF_RING 4

/* The worker's figures are read again only when the last ones seen are not enough. */
static bool backlog_is_short(struct bora_data_writer *writer, uint64_t more)
{
    uint64_t written = writer->written_weight + more;
    if (bora_unlikely(written - writer->known_pulled_weight >= BACKLOG_LIMIT))
        writer->known_pulled_weight = bora_counter_read(&writer->pulled_weight);
    return written - writer->known_pulled_weight < BACKLOG_LIMIT;
}

/* With the lock. */
static void request_acks(struct bora_data_writer *writer)
{
    if (writer->acks_requested_at == writer->queue.written)
        return;
    writer->acks_requested_at = writer->queue.written;
    bora_data_writer_ask(writer, BORA_WRITER_SOLICIT);
}

/* Loans and a durable history take up room that the worker does not count when it puts off
 * heartbeats, so a writer that is nearly full asks for one. */
BORA_NOINLINE static void review_limit(struct bora_data_writer *writer, uint64_t out)
{
    writer->known_released = atomic_load_explicit(&writer->released, memory_order_acquire);
    if (out - writer->known_released + LOW_ROOM >= writer->capacity &&
        writer->capacity > LOW_ROOM) /* a smaller writer never puts them off */
        request_acks(writer);
}

static bool is_within_limit(struct bora_data_writer *writer)
{
    uint64_t out = writer->queue.written - writer->queue.skipped + writer->loans;
    if (bora_unlikely(out - writer->known_released + LOW_ROOM >= writer->capacity))
        review_limit(writer, out);
    return out - writer->known_released < writer->capacity;
}

static bool has_capacity(struct bora_data_writer *writer, uint64_t weight)
{
    return is_within_limit(writer) && bora_writer_queue_has_slot(&writer->queue) &&
           backlog_is_short(writer, weight);
}

static bool window_is_open(struct bora_data_writer *writer)
{
    if (bora_likely(writer->written_weight - writer->known_settled_weight < writer->window))
        return true;
    writer->known_settled_weight =
        atomic_load_explicit(&writer->settled_weight, memory_order_acquire);
    return writer->written_weight - writer->known_settled_weight < writer->window ||
           writer->queue.written - atomic_load_explicit(&writer->done, memory_order_acquire) <
               SAMPLES_ALWAYS_ALLOWED;
}

/* Transmits on this thread, if it can have the worker without waiting. */
BORA_NOINLINE static bool transmit_here(struct bora_data_writer *writer)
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

/* Counts an instance's changes afresh whenever all of them have been acknowledged. */
BORA_NOINLINE static bool instance_has_room(struct bora_data_writer *writer,
                                            const struct bora_change *change)
{
    struct bora_writer_instance *instance =
        bora_writer_instances_find(&writer->instances, change->instance.key);
    if (!instance || (change->traits & ~(BORA_HAS_WRITE_TIME | BORA_LOANED | BORA_HAS_IDENTITIES)))
        return true;
    if (!writer->keeps_for_ever &&
        atomic_load_explicit(&writer->done, memory_order_acquire) >= instance->last_sequence)
        instance->unsettled = 0;
    return instance->unsettled < writer->instance_capacity;
}

static bool has_room(struct bora_data_writer *writer, const struct bora_change *loan)
{
    writer->loans -= loan != NULL; /* a loan has its place already */
    bool room = has_capacity(writer, 0) && window_is_open(writer);
    writer->loans += loan != NULL;
    return room && (!loan || !writer->instance_capacity || instance_has_room(writer, loan));
}

BORA_NOINLINE static int refuse(struct bora_data_writer *writer, int result)
{
    atomic_fetch_add_explicit(&writer->refused, 1, memory_order_relaxed);
    bora_data_writer_ask(writer, BORA_WRITER_RECOUNT);
    return result;
}

static void note_flushed(struct bora_data_writer *writer)
{
    writer->holding.flushed = writer->queue.written;
    writer->holding.flushed_weight = writer->written_weight;
}

/* With the lock, before waiting for the worker to deal with changes that it may not know of. */
static void post_what_is_held(struct bora_data_writer *writer)
{
    if (writer->hand_over != BORA_BY_FLUSHING)
        return;
    note_flushed(writer);
    bora_mailbox_post(&writer->home->home.mailbox, &writer->wake, 1);
}

/* Keep-all only. The lock is let go while waiting, and is not held after a failure. */
BORA_NOINLINE static int wait_for_room(struct bora_data_writer *writer,
                                       const struct bora_change *loan, bora_time deadline)
{
    struct bora_wait wait =
        bora_endpoint_wait(&writer->endpoint, &writer->progress, writer->max_blocking_time);
    wait.deadline = deadline;
    post_what_is_held(writer);
    if (!has_capacity(writer, 0))
        transmit_here(writer);
    while (!has_room(writer, loan)) {
        bora_unlock(&writer->lock);
        int result = bora_wait_more(&wait);
        if (result < 0)
            return refuse(writer,
                          writer->window == UINT64_MAX && result != -EIDRM ? -ENOBUFS : result);
        bora_lock(&writer->lock);
    }
    writer->waits_until = wait.deadline;
    return 0;
}

static int lock_with_room(struct bora_data_writer *writer, const struct bora_change *loan)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (bora_unlikely(result < 0))
        return result;
    writer->waits_until = BORA_TIME_ZERO;
    return !writer->keep_all || bora_likely(has_room(writer, loan))
               ? 0
               : wait_for_room(writer, loan, BORA_TIME_ZERO);
}

int bora_data_writer_begin(struct bora_data_writer *writer, size_t size,
                           struct bora_change **change)
{
    int result = lock_with_room(writer, NULL);
    if (bora_unlikely(result < 0))
        return result;
    if (bora_likely(*change = bora_change_pool_take(&writer->pool, size)))
        return 0;
    bora_unlock(&writer->lock);
    return refuse(writer, writer->pool.reserved ? -ENOBUFS : -ENOMEM);
}

BORA_NOINLINE static bool overflow(struct bora_data_writer *writer, struct bora_change *change,
                                   uint32_t skip, bool may_grow)
{
    uint64_t weight = bora_change_weight(change->size);
    struct bora_change *dropped;
    if (!bora_writer_queue_overflow(&writer->queue, change, skip, may_grow, &dropped))
        return false;
    writer->written_weight += weight;
    for (struct bora_change *next; dropped; dropped = next) {
        next = dropped->next;
        writer->written_weight -= bora_change_weight(dropped->size);
        if (!(dropped->traits & BORA_ENDS_SET))
            atomic_fetch_add_explicit(&writer->replaced, 1, memory_order_relaxed);
        bora_change_pool_put(&writer->pool, dropped);
    }
    return true;
}

/* A keep-all writer has found room already. A change in the ring cannot be replaced, so a keep-last
 * writer leaves out of it the one that would fill the backlog. */
static bool enqueue(struct bora_data_writer *writer, struct bora_change *change)
{
    uint64_t weight = bora_change_weight(change->size);
    if (bora_unlikely(!writer->keep_all && !has_capacity(writer, weight)) &&
        !(transmit_here(writer) && has_capacity(writer, weight)))
        return overflow(writer, change, 0, is_within_limit(writer));
    writer->written_weight += weight;
    bora_writer_queue_push(&writer->queue, change);
    return true;
}

int bora_data_writer_add_instance(struct bora_data_writer *writer, struct bora_key key,
                                  size_t key_size, struct bora_writer_instance **instance)
{
    if (writer->instances.count >= writer->max_instances)
        return -ENOSPC;
    *instance = bora_writer_instances_add(&writer->instances, key, key_size);
    return *instance ? 0 : -ENOMEM;
}

BORA_NOINLINE static int register_implicitly(struct bora_data_writer *writer,
                                             const struct bora_change *change,
                                             struct bora_writer_instance **instance)
{
    if (change->traits & BORA_UNREGISTERED)
        return -ENOENT;
    bool whole = !(change->traits & BORA_KEY_ONLY);
    size_t size = 0;
    if (bora_extracts_keys(&writer->type))
        size = whole ? bora_extract_key(&writer->type, change->payload, change->size, NULL, 0)
                     : change->size;
    int result = bora_data_writer_add_instance(writer, change->instance.key, size, instance);
    if (result < 0 || !size)
        return result;
    if (whole)
        bora_extract_key(&writer->type, change->payload, change->size, (*instance)->key, size);
    else
        memcpy((*instance)->key, change->payload, size);
    return 0;
}

BORA_NOINLINE static int enqueue_in_set_or_group(struct bora_data_writer *writer,
                                                 struct bora_change *change)
{
    if (writer->set_nesting) {
        if (writer->set_size == BORA_MAX_COHERENT_SAMPLES)
            return -E2BIG;
        change->traits |= BORA_IN_SET;
        change->place_in_set = writer->set_size;
    }
    uint64_t number = writer->is_numbered ? bora_writer_group_number(writer, change) : 0;
    bool enqueued = enqueue(writer, change);
    if (number)
        atomic_store(&writer->protocol.group.numbering, false);
    if (enqueued && writer->set_nesting) {
        writer->set_size++;
        writer->membership.previous_member = number;
    }
    return enqueued ? 0 : -ENOBUFS;
}

/* Unregistering repeats an earlier dispose, which it may push out of the history. */
static int submit(struct bora_data_writer *writer, struct bora_change *change)
{
    struct bora_writer_instance *instance = NULL;
    if (bora_likely(writer->tells_instances)) {
        instance = bora_writer_instances_find(&writer->instances, change->instance.key);
        int result = bora_likely(instance) ? 0 : register_implicitly(writer, change, &instance);
        if (bora_unlikely(result < 0))
            return result;
        change->handle = instance->by_handle.key;
        if (bora_unlikely(change->traits & BORA_UNREGISTERED) && instance->disposed)
            change->traits |= BORA_DISPOSED;
    }
    uint32_t traits = change->traits;
    if (bora_unlikely(writer->set_nesting | writer->is_numbered)) {
        int result = enqueue_in_set_or_group(writer, change);
        if (result < 0)
            return result;
    } else if (bora_unlikely(!enqueue(writer, change))) {
        return -ENOBUFS;
    }
    if (bora_unlikely(!instance))
        return 0;
    instance->disposed = traits & BORA_DISPOSED;
    instance->last_sequence = writer->queue.written;
    instance->unsettled += !(traits & BORA_NOT_ALIVE);
    if (bora_unlikely(traits & BORA_UNREGISTERED))
        bora_writer_instances_remove(&writer->instances, instance);
    return 0;
}

/* Tells the worker of new changes, or else claims it and returns true. */
static bool post_or_claim(struct bora_data_writer *writer, enum bora_hand_over hand_over)
{
    if (hand_over == BORA_BY_CLAIMING && !bora_current_worker && bora_worker_claim(writer->home))
        return true;
    bora_mailbox_post(&writer->home->home.mailbox, &writer->wake, 1);
    return false;
}

/* Holding back must never be why the next write waits, fails or replaces a sample. */
BORA_NOINLINE static bool flush_if_due(struct bora_data_writer *writer)
{
    const struct bora_holding *holding = &writer->holding;
    if (writer->queue.written - holding->flushed < writer->queue.ring_room / HELD_PART_OF_RING &&
        writer->written_weight - holding->flushed_weight < MOST_HELD_WEIGHT &&
        !writer->instance_capacity && has_room(writer, NULL))
        return false;
    note_flushed(writer);
    return post_or_claim(writer, bora_usual_hand_over(writer));
}

/* The worker is told under the lock: a thread preempted half-way through posting would hold up what
 * others write, and only the lock can lend it their priority. A claim is used after unlocking. */
static int unlock_and_hand_over(struct bora_data_writer *writer, enum bora_hand_over hand_over,
                                int result)
{
    struct bora_worker *home = writer->home;
    bool claimed = false;
    if (bora_current_worker == home) {
        writer->written_inline = true;
        bora_schedule(&home->context, &writer->protocol.job);
    } else if (bora_likely(hand_over != BORA_BY_FLUSHING)) {
        claimed = post_or_claim(writer, hand_over);
    } else {
        claimed = flush_if_due(writer);
    }
    bora_unlock(&writer->lock);
    if (claimed) {
        writer->wake.run(&writer->wake, 1, &home->context);
        bora_worker_release(home);
    }
    return bora_unlikely(result == -ENOBUFS) ? refuse(writer, result) : result;
}

static int unlock_and_wake(struct bora_data_writer *writer, int result)
{
    return unlock_and_hand_over(writer, writer->hand_over, result);
}

int bora_data_writer_hold(struct bora_data_writer *writer, enum bora_hold_order order)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (result < 0)
        return result;
    struct bora_holding *holding = &writer->holding;
    if (order == BORA_RESUME && !holding->suspensions)
        result = -EINVAL;
    else if (order == BORA_SUSPEND || order == BORA_RESUME)
        holding->suspensions += order == BORA_SUSPEND ? 1 : UINT32_MAX;
    else if (order != BORA_FLUSH)
        holding->by_group = order == BORA_SUSPEND_GROUP;

    bool held = writer->hand_over == BORA_BY_FLUSHING;
    bool holds = holding->suspensions || holding->by_group;
    bool flushes =
        held && (order == BORA_FLUSH || !holds) && holding->flushed != writer->queue.written;
    writer->hand_over = holds ? BORA_BY_FLUSHING : bora_usual_hand_over(writer);
    if (flushes || !held)
        note_flushed(writer);
    if (flushes)
        return unlock_and_hand_over(writer, bora_usual_hand_over(writer), result);
    bora_unlock(&writer->lock);
    return result;
}

static int submit_or_drop(struct bora_data_writer *writer, struct bora_change *change)
{
    int result = submit(writer, change);
    if (bora_unlikely(result < 0))
        bora_change_pool_put(&writer->pool, change);
    return result;
}

/* Only once it is serialised is its instance known, so it waits as a loan would. After a failure
 * the change has been dropped, and the lock is not held. */
static int wait_for_instance(struct bora_data_writer *writer, struct bora_change *change)
{
    if (bora_current_worker) {
        bora_data_writer_abort(writer, change);
        return refuse(writer, -EAGAIN);
    }
    writer->loans++;
    int result = wait_for_room(writer, change, writer->waits_until);
    if (result < 0) {
        bora_data_writer_cancel(writer, change);
        return result;
    }
    writer->loans--;
    return 0;
}

BORA_NOINLINE int bora_data_writer_finish_numbered(struct bora_data_writer *writer,
                                                   struct bora_change *change, uint64_t *sequence)
{
    if (writer->instance_capacity && !instance_has_room(writer, change)) {
        int result = wait_for_instance(writer, change);
        if (result < 0)
            return result;
    }
    *sequence = writer->queue.written + 1;
    return unlock_and_wake(writer, submit_or_drop(writer, change));
}

int bora_data_writer_finish(struct bora_data_writer *writer, struct bora_change *change)
{
    if (bora_unlikely(writer->instance_capacity))
        return bora_data_writer_finish_numbered(writer, change, &(uint64_t){0});
    return unlock_and_wake(writer, submit_or_drop(writer, change));
}

int bora_data_writer_continue(struct bora_data_writer *writer, struct bora_change **change,
                              size_t next_size)
{
    struct bora_change *filled = *change;
    *change = NULL;
    if (bora_unlikely(writer->instance_capacity || next_size > LARGEST_HELD_SAMPLE))
        return bora_data_writer_finish(writer, filled);
    int result = submit_or_drop(writer, filled);
    if (bora_likely(result == 0 && writer->queue.written % SAMPLES_PER_HOLD &&
                    has_room(writer, NULL) &&
                    (*change = bora_change_pool_take(&writer->pool, next_size))))
        return 0;
    return unlock_and_wake(writer, result);
}

/* The marker has a key of its own, so that it pushes no value out of the history. */
void bora_data_writer_label_marker(struct bora_data_writer *writer, struct bora_change *marker)
{
    marker->instance.key = (struct bora_key){{writer->instances.by_key.seed, UINT64_MAX}};
    struct bora_write_times times = bora_write_times(&writer->clock, BORA_TIME_OF_WRITE);
    bora_label_change(marker, 0, &times);
    marker->traits |= BORA_ENDS_SET;
    marker->place_in_set = writer->set_size;
}

void bora_data_writer_send_marker(struct bora_data_writer *writer, struct bora_change *marker,
                                  bool abandoned)
{
    if (abandoned || !bora_writer_queue_has_slot(&writer->queue) || !enqueue(writer, marker))
        overflow(writer, marker, abandoned, true);
    atomic_store(&writer->protocol.group.numbering, false);
    writer->set_nesting = writer->set_size = 0;
    unlock_and_wake(writer, 0);
}

int bora_data_writer_end_set(struct bora_data_writer *writer)
{
    struct bora_change *marker;
    int result = bora_data_writer_begin(writer, 0, &marker);
    if (result < 0)
        return result;
    if (writer->set_nesting != 1 || !writer->set_size) {
        result = writer->set_nesting ? 0 : -EINVAL;
        writer->set_nesting -= result == 0;
        bora_data_writer_abort(writer, marker);
        return result;
    }
    bora_data_writer_label_marker(writer, marker);
    if (!enqueue(writer, marker)) {
        bora_change_pool_put(&writer->pool, marker);
        return unlock_and_wake(writer, -ENOBUFS);
    }
    writer->set_nesting = writer->set_size = 0;
    return unlock_and_wake(writer, 0);
}

void bora_data_writer_lend(struct bora_data_writer *writer)
{
    writer->loans++;
    bora_unlock(&writer->lock);
}

int bora_data_writer_commit(struct bora_data_writer *writer, struct bora_change *change)
{
    int result = lock_with_room(writer, change);
    if (result < 0)
        return result;
    writer->loans--;
    result = submit(writer, change);
    writer->loans += result < 0;
    return unlock_and_wake(writer, result);
}

int bora_data_writer_cancel(struct bora_data_writer *writer, struct bora_change *change)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (result < 0)
        return result;
    writer->loans--;
    bora_change_pool_put(&writer->pool, change);
    bora_unlock(&writer->lock);
    bora_signal_raise(&writer->progress);
    return 0;
}

void bora_data_writer_lift_limits(struct bora_data_writer *writer)
{
    bora_lock(&writer->lock);
    writer->hand_over = bora_usual_hand_over(writer);
    writer->keep_all = writer->pool.reserved = false;
    writer->capacity = UINT64_MAX;
    writer->instance_capacity = 0;
    struct bora_change *marker = writer->set_size ? bora_change_pool_take(&writer->pool, 0) : NULL;
    if (marker) {
        bora_data_writer_label_marker(writer, marker);
        if (writer->is_numbered)
            bora_writer_group_number(writer, marker);
        bora_data_writer_send_marker(writer, marker, true);
        return;
    }
    if (!writer->set_size)
        writer->set_nesting = 0;
    unlock_and_wake(writer, 0);
}

static int wait_for(struct bora_data_writer *writer, bool acknowledgement, bora_duration timeout,
                    bool lingering)
{
    int result = bora_lock_endpoint(&writer->lock);
    if (result < 0)
        return result;
    uint64_t written = writer->queue.written;
    post_what_is_held(writer);
    if (acknowledgement && atomic_load_explicit(&writer->done, memory_order_relaxed) < written)
        request_acks(writer);
    bora_unlock(&writer->lock);
    struct bora_wait wait = bora_endpoint_wait(&writer->endpoint, &writer->progress, timeout);
    if (lingering)
        wait.cancelled = NULL;
    while ((acknowledgement ? atomic_load_explicit(&writer->done, memory_order_acquire)
                            : bora_gauge_read(&writer->protocol.sent)) < written &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    return result;
}

int bora_data_writer_wait_done(struct bora_data_writer *writer, bora_duration timeout,
                               bool lingering)
{
    return wait_for(writer, true, timeout, lingering);
}

int bora_data_writer_wait_sent(struct bora_data_writer *writer, bora_duration timeout)
{
    return wait_for(writer, false, timeout, true);
}
