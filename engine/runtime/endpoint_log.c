#include "engine/runtime/endpoint_log.h"

#include <inttypes.h>

#define CHANGES_PER_CALL 1024

static void log_overrun(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_data_endpoint *endpoint =
        BORA_CONTAINER(task, struct bora_data_endpoint, overrun.task);
    bora_duration duration =
        atomic_load_explicit(&endpoint->overrun.duration, memory_order_relaxed);
    uint64_t reports = ++endpoint->overrun_reports;
    if (duration >= BORA_ALARMING_OVERRUN || (reports & (reports - 1)) == 0)
        bora_log(bora_control_of(context)->discovery.log,
                 duration >= BORA_ALARMING_OVERRUN ? BORA_WARNING : BORA_INFO,
                 "topic '%s': inline callbacks held worker %u for %.1f ms",
                 endpoint->local.endpoint.topic->name, endpoint->home->index,
                 (double)duration / BORA_MILLISECOND);
}

static const char *describe(enum bora_event event, bool writer, uint64_t detail)
{
    static const char *const rejections[] = {
        [BORA_OVER_INSTANCES] = "refused a sample: it holds max_instances",
        [BORA_OVER_SAMPLES] = "refused a sample: it holds max_samples",
        [BORA_OVER_SAMPLES_PER_INSTANCE] = "refused a sample: it holds max_samples_per_instance",
        [BORA_OVER_SIZE] = "rejected a sample that is over its size limit",
        [BORA_MALFORMED] = "rejected a sample that is no value of its type"};
    switch (event) {
    case BORA_EVENT_DEADLINE:
        return writer ? "missed its deadline" : "had no sample within its deadline";
    case BORA_EVENT_WATCHDOG:
        return "had no sample within its watchdog's period";
    case BORA_EVENT_LIVELINESS:
        return writer ? "did not assert its liveliness within its lease"
                      : "had no sign of life within its writer's lease";
    case BORA_EVENT_LOST:
        return "lost samples";
    default:
        return rejections[detail];
    }
}

/* Losses are part of best effort, and a full reliable reader only pushes back. */
static bool is_routine(const struct bora_local_endpoint *local, enum bora_event event,
                       uint64_t detail)
{
    return event == BORA_EVENT_LOST ||
           (event == BORA_EVENT_REJECTED && local->endpoint.qos.reliable &&
            (detail == BORA_OVER_SAMPLES || detail == BORA_OVER_SAMPLES_PER_INSTANCE));
}

static void log_events(struct bora_task *task, uint32_t events, struct bora_context *context)
{
    struct bora_local_endpoint *local =
        BORA_CONTAINER(task, struct bora_local_endpoint, statuses.report);
    for (; events; events &= events - 1) {
        enum bora_event event = __builtin_ctz(events);
        const struct bora_tally *tally = &local->statuses.tallies[event];
        uint64_t detail = atomic_load_explicit(&tally->detail, memory_order_relaxed);
        struct bora_key key = bora_guid_cell_load(&tally->peer);
        struct bora_rtps_guid peer = bora_guid_load(&key);
        bora_log(bora_control_of(context)->discovery.log,
                 is_routine(local, event, detail) ? BORA_INFO : BORA_WARNING,
                 "topic '%s': %s %s%s%s (%" PRIu64 " so far)", local->endpoint.topic->name,
                 bora_role(local->writer), describe(event, local->writer, detail),
                 peer.entity ? ", from writer " : "",
                 peer.entity ? bora_name_peer(local->participant, &peer).text : "",
                 atomic_load_explicit(&tally->total, memory_order_relaxed));
    }
}

void bora_endpoint_log_init(struct bora_data_endpoint *endpoint)
{
    endpoint->overrun.task.run = log_overrun;
    endpoint->local.statuses.report.run = log_events;
    endpoint->local.statuses.reporter = &endpoint->runtime->control.mailbox;
}

struct held {
    struct bora_data_writer *writer;
    struct bora_history_cursor bookmark;
    uint64_t counted_to; /* a sequence number */
    uint64_t count;
};

/* On the worker; true once it is complete. Sequence numbers would also count what keep last has
 * replaced and what has expired, and no reader is owed those. */
static bool count_held(void *argument, struct bora_context *context)
{
    (void)context;
    struct held *held = argument;
    struct bora_stateful_writer *protocol = &held->writer->protocol;
    uint64_t first = bora_max(held->counted_to, bora_stateful_writer_done(protocol)) + 1;
    const struct bora_change *change =
        bora_writer_history_seek(&protocol->history, &held->bookmark, first);
    for (int i = 0; change && i < CHANGES_PER_CALL; i++, change = change->next) {
        held->counted_to = change->sequence;
        held->count++;
    }
    if (change)
        return false;
    bora_history_cursor_clear(&held->bookmark);
    held->count += held->writer->queue.written - protocol->last;
    return true;
}

void bora_log_abandoned(struct bora_data_writer *writer, enum bora_severity severity)
{
    struct held held = {.writer = writer};
    while (!bora_worker_call(writer->home, count_held, &held)) {
    }
    if (!held.count)
        return;
    struct bora_local_endpoint *local = &writer->endpoint.local;
    struct bora_control *control = &writer->endpoint.runtime->control;
    struct bora_rtps_guid reader;
    bool lags = bora_data_writer_laggard(writer, &reader);
    bora_control_lock(control);
    bora_counter_add(&control->context.counters[BORA_COUNT_ABANDONED], held.count);
    bora_log(control->discovery.log, severity,
             "topic '%s': a writer was deleted with %" PRIu64
             " sample%s unsent or unacknowledged%s%s",
             local->endpoint.topic->name, held.count, held.count == 1 ? "" : "s",
             lags ? "; the slowest reader is " : "",
             lags ? bora_name_peer(local->participant, &reader).text : "");
    bora_control_unlock(control);
}

struct bora_name bora_name_without_waiting(struct bora_data_endpoint *endpoint,
                                           const struct bora_rtps_guid *guid)
{
    pthread_mutex_t *lock = &endpoint->runtime->control.lock;
    if (pthread_mutex_trylock(lock) != 0)
        return bora_name_guid(guid);
    struct bora_name name = bora_name_peer(endpoint->local.participant, guid);
    pthread_mutex_unlock(lock);
    return name;
}
