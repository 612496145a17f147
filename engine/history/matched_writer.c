#include "engine/history/group_stream.h"
#include "engine/history/instance_state.h"

#define REGISTRATIONS_PER_SWEEP 256
#define MEMORY_RETRY_DELAY BORA_MILLISECOND

struct bora_registration *bora_registration_find(const struct bora_matched_writer *writer,
                                                 const struct bora_instance *instance)
{
    struct bora_registration *registration = instance->registrations;
    while (registration && registration->writer != writer)
        registration = registration->next;
    return registration;
}

BORA_NOINLINE struct bora_registration *bora_registration_add(struct bora_matched_writer *writer,
                                                              struct bora_instance *instance)
{
    struct bora_registration *registration =
        bora_heap_allocate(writer->admission->history.heap, sizeof *registration);
    if (!registration)
        return NULL;
    *registration = (struct bora_registration){
        .writer = writer, .instance = instance, .next = instance->registrations};
    instance->registrations = registration;
    bora_list_append(&writer->registrations, &registration->link);
    return registration;
}

void bora_registration_remove(struct bora_registration *registration)
{
    struct bora_instance *instance = registration->instance;
    struct bora_matched_writer *writer = registration->writer;
    struct bora_registration **link = &instance->registrations;
    while (*link != registration)
        link = &(*link)->next;
    *link = registration->next;
    if (instance->last_writer == registration) {
        instance->last_writer = NULL;
        atomic_store_explicit(&instance->orphaned_until, instance->newest, memory_order_relaxed);
    }
    if (writer->recent == registration)
        writer->recent = NULL;
    bora_unlink(&registration->link);
    bora_heap_free(writer->admission->history.heap, registration, sizeof *registration);
}

/* As if the writer had unregistered. False if the heap is short. */
static bool end_registration(struct bora_registration *registration, struct bora_context *context)
{
    struct bora_matched_writer *writer = registration->writer;
    struct bora_admission *admission = writer->admission;
    struct bora_instance *instance = registration->instance;
    if (admission->closed) {
        if (instance->withheld)
            bora_enter_withheld(admission, instance, context);
        bora_registration_remove(registration);
        bora_reader_history_free_if_unused(&admission->history, instance);
        return true;
    }
    struct bora_sample description = {.source_time = BORA_NO_TIMESTAMP,
                                      .receive_time = context->now,
                                      .write_time = bora_as_past(context->now),
                                      .writer = bora_guid_load(&writer->guid)};
    /* An instance that another writer has lives on. */
    bool disposes = writer->closed && writer->disposes_on_close &&
                    instance->registrations == registration && !registration->next;
    struct bora_sample *state_change =
        bora_make_state_change(admission, instance, &description,
                               BORA_UNREGISTERED | (disposes ? BORA_DISPOSED : 0), context);
    if (!state_change)
        return false;
    registration->ends_with = state_change;
    bora_enter_state_change(writer, state_change, context);
    return true;
}

void bora_matched_writers_sweep(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_admission *admission = BORA_CONTAINER(timer, struct bora_admission, sweep);
    for (int i = 0; i < REGISTRATIONS_PER_SWEEP; i++) {
        struct bora_matched_writer *writer = BORA_LIST_FIRST(
            &admission->unregistering, struct bora_matched_writer, unregistering_link);
        if (!writer)
            return;
        struct bora_registration *registration =
            BORA_LIST_FIRST(&writer->registrations, struct bora_registration, link);
        if (!registration) {
            bora_unlink(&writer->unregistering_link);
            if (writer->closed)
                writer->on_end(writer);
        } else if (!end_registration(registration, context)) {
            bora_timer_set(&context->timers, timer, bora_after(context->now, MEMORY_RETRY_DELAY));
            return;
        }
    }
    bora_timer_set(&context->timers, timer, bora_after(context->now, 1));
}

/* The work is left to a timer, since the state changes may run inline callbacks. */
void bora_matched_writer_unregister_all(struct bora_matched_writer *writer,
                                        struct bora_context *context)
{
    struct bora_admission *admission = writer->admission;
    bora_coherent_set_abandon(writer, context);
    if (writer->group) {
        bora_unlink(&writer->unregistering_link);
        if (bora_group_stream_interrupt(writer->group)) {
            bora_list_append(&admission->draining, &writer->unregistering_link);
            return;
        }
    }
    if (!bora_linked(&writer->unregistering_link))
        bora_list_append(&admission->unregistering, &writer->unregistering_link);
    bora_timer_reduce(&context->timers, &admission->sweep, context->now);
}

static void report(struct bora_matched_writer *writer, int alive, int lapsed,
                   struct bora_context *context)
{
    if (writer->of_service) /* it must not hide that the last writer has gone */
        return;
    struct bora_occurrence occurrence = {
        .total = lapsed > 0, .current = alive, .lapsed = lapsed, .peer = writer->guid};
    bora_status_raise(writer->admission->statuses, BORA_EVENT_LIVELINESS, &occurrence,
                      context->now);
}

static void on_liveliness(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    struct bora_matched_writer *writer =
        BORA_CONTAINER(monitor, struct bora_matched_writer, liveliness);
    if (monitor->lapsed)
        bora_matched_writer_unregister_all(writer, context);
    else
        bora_unlink(&writer->unregistering_link);
    report(writer, monitor->lapsed ? -1 : 1, monitor->lapsed ? 1 : -1, context);
}

void bora_matched_writer_init(struct bora_matched_writer *writer, struct bora_admission *admission,
                              const struct bora_rtps_guid *guid,
                              void (*on_end)(struct bora_matched_writer *))
{
    writer->admission = admission;
    writer->guid = bora_guid_key(&guid->prefix, guid->entity);
    writer->on_end = on_end;
    writer->liveliness.on_change = on_liveliness;
    bora_list_init(&writer->registrations);
}

void bora_matched_writer_open(struct bora_matched_writer *writer, struct bora_context *context)
{
    if (writer->of_service)
        bora_list_append(&writer->admission->durable.services, &writer->durable_link);
    if (writer->group)
        bora_group_stream_open(writer->group);
    bora_liveliness_start(&writer->liveliness, context);
    report(writer, 1, 0, context);
}

void bora_matched_writer_close(struct bora_matched_writer *writer, struct bora_context *context)
{
    bool lapsed = writer->liveliness.lapsed;
    bora_liveliness_stop(&writer->liveliness, context);
    bora_unlink(&writer->durable_link);
    writer->closed = true;
    /* A subscriber no longer wants the part of a set that a deleted reader would have had. */
    if (writer->group && bora_is_closing(writer->admission->statuses))
        bora_group_stream_end(writer->group, context);
    else
        bora_matched_writer_unregister_all(writer, context);
    report(writer, lapsed ? 0 : -1, lapsed ? -1 : 0, context);
}
