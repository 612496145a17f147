#include "engine/runtime/endpoint_log.h"

#include <inttypes.h>
#include <stdio.h>

static void log_overrun(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_data_endpoint *endpoint =
        BORA_CONTAINER(task, struct bora_data_endpoint, overrun.task);
    uint64_t duration = atomic_load_explicit(&endpoint->overrun.duration, memory_order_relaxed);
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
        char whose[64] = "";
        if (peer.entity)
            snprintf(whose, sizeof whose, ", from writer " BORA_GUID_FORMAT,
                     BORA_GUID_WORDS(peer.prefix, peer.entity));
        bora_log(bora_control_of(context)->discovery.log,
                 is_routine(local, event, detail) ? BORA_INFO : BORA_WARNING,
                 "topic '%s': %s %s%s (%" PRIu64 " so far)", local->endpoint.topic->name,
                 bora_role(local->writer), describe(event, local->writer, detail), whose,
                 atomic_load_explicit(&tally->total, memory_order_relaxed));
    }
}

void bora_endpoint_log_init(struct bora_data_endpoint *endpoint)
{
    endpoint->overrun.task.run = log_overrun;
    endpoint->local.statuses.report.run = log_events;
    endpoint->local.statuses.reporter = &endpoint->runtime->control.mailbox;
}
