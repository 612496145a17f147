#include "engine/history/group_stream.h"
#include "engine/history/instance_state.h"

static void report_overdue(struct bora_admission *admission, enum bora_event event,
                           const struct bora_instance *instance, struct bora_context *context)
{
    struct bora_occurrence occurrence = {.total = 1, .detail = instance ? instance->handle : 0};
    if (instance && instance->last_writer)
        occurrence.peer = instance->last_writer->writer->guid;
    bora_status_raise(admission->statuses, event, &occurrence, context->now);
    admission->on_overdue(admission, event);
}

static void miss_deadline(struct bora_aging *aging, struct bora_age *age,
                          struct bora_context *context)
{
    bora_aging_renew(aging, age, context);
    report_overdue(BORA_CONTAINER(aging, struct bora_admission, timers.deadlines),
                   BORA_EVENT_DEADLINE, BORA_CONTAINER(age, struct bora_instance, age), context);
}

static void fire_watchdog(struct bora_aging *aging, struct bora_age *age,
                          struct bora_context *context)
{
    struct bora_admission *admission =
        BORA_CONTAINER(aging, struct bora_admission, timers.watchdog);
    bora_aging_renew(aging, age, context);
    report_overdue(admission, BORA_EVENT_WATCHDOG,
                   age == &admission->timers.idle
                       ? NULL
                       : BORA_CONTAINER(age, struct bora_instance, watchdog_age),
                   context);
}

static void release_withheld(struct bora_aging *aging, struct bora_age *age,
                             struct bora_context *context)
{
    bora_enter_withheld(BORA_CONTAINER(aging, struct bora_admission, timers.time_filter),
                        BORA_CONTAINER(age, struct bora_instance, withheld_age), context);
}

static void purge(struct bora_admission *admission, struct bora_aging *aging, struct bora_age *age,
                  struct bora_context *context)
{
    struct bora_instance *instance = BORA_CONTAINER(age, struct bora_instance, age);
    atomic_store_explicit(&instance->purged_until, instance->newest, memory_order_relaxed);
    if (instance->newest && !bora_announce_purge(admission, instance, context))
        bora_aging_renew(aging, age, context);
}

static void purge_disposed(struct bora_aging *aging, struct bora_age *age,
                           struct bora_context *context)
{
    purge(BORA_CONTAINER(aging, struct bora_admission, timers.disposed), aging, age, context);
}

static void purge_no_writers(struct bora_aging *aging, struct bora_age *age,
                             struct bora_context *context)
{
    purge(BORA_CONTAINER(aging, struct bora_admission, timers.no_writers), aging, age, context);
}

static void flag_expiry(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_admission *admission = BORA_CONTAINER(timer, struct bora_admission, timers.expiry);
    bora_reader_history_flag_new_data(&admission->history);
    bora_note_data_available(context, admission->statuses);
}

static bool must_check_each_value(const struct bora_admission *admission)
{
    return admission->of_service || admission->exclusive || admission->by_source_time ||
           admission->timers.deadlines.period || admission->timers.watchdog.period ||
           admission->timers.time_filter.period;
}

void bora_admission_init(struct bora_admission *admission, const struct bora_reader_timing *timing,
                         bora_duration watchdog)
{
    bora_aging_init(&admission->timers.deadlines, timing->deadline, miss_deadline);
    bora_aging_init(&admission->timers.watchdog, watchdog, fire_watchdog);
    bora_aging_init(&admission->timers.time_filter, timing->separation, release_withheld);
    bora_aging_init(&admission->timers.disposed, timing->purge_disposed, purge_disposed);
    bora_aging_init(&admission->timers.no_writers, timing->purge_no_writers, purge_no_writers);
    bora_list_init(&admission->unregistering);
    bora_list_init(&admission->draining);
    admission->timers.separation = timing->separation;
    admission->sweep.fire = bora_matched_writers_sweep;
    admission->timers.expiry.fire = flag_expiry;
    admission->opaque = admission->keyed && !admission->type.check && !admission->type.interpreter;
    admission->checks_each_value = must_check_each_value(admission);
}

void bora_admission_start(struct bora_admission *admission, struct bora_context *context)
{
    if (admission->timers.watchdog.period && !admission->timers.alive_instances)
        bora_aging_renew(&admission->timers.watchdog, &admission->timers.idle, context);
}

void bora_admission_set_timing(struct bora_admission *admission,
                               const struct bora_reader_timing *timing,
                               struct bora_context *context)
{
    bora_aging_set_period(&admission->timers.deadlines, timing->deadline, context);
    admission->timers.separation = timing->separation;
    /* With the filter gone, the shortest period lets out what it had withheld. */
    bool withholds = !bora_list_empty(&admission->timers.time_filter.ages);
    bora_aging_set_period(&admission->timers.time_filter,
                          bora_longer(timing->separation, withholds), context);
    bora_aging_set_period(&admission->timers.disposed, timing->purge_disposed, context);
    bora_aging_set_period(&admission->timers.no_writers, timing->purge_no_writers, context);
    admission->checks_each_value = must_check_each_value(admission);
}

bool bora_admission_close(struct bora_admission *admission, struct bora_context *context)
{
    admission->closed = true;
    bora_timer_cancel(&context->timers, &admission->timers.expiry);
    bora_admission_set_timing(admission, &(struct bora_reader_timing){0}, context);
    bora_aging_set_period(&admission->timers.time_filter, 0, context);
    bora_aging_set_period(&admission->timers.watchdog, 0, context);
    BORA_LIST_EACH(struct bora_matched_writer, writer, &admission->draining, unregistering_link) {
        bora_group_stream_end(writer->group, context);
    }
    bora_matched_writers_sweep(&admission->sweep, context);
    bora_timer_cancel(&context->timers, &admission->sweep);
    return bora_durable_order_close(admission, context) &&
           bora_list_empty(&admission->unregistering) &&
           bora_reader_history_clear(&admission->history);
}
