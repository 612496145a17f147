#include "engine/history/admission_parts.h"

#define REGISTRATIONS_PER_SWEEP 256
#define MEMORY_RETRY_DELAY BORA_MILLISECOND

struct bora_registration *bora_registration_find(const struct bora_matched_writer *source,
                                                 const struct bora_instance *instance)
{
    struct bora_registration *registration = instance->registrations;
    while (registration && registration->source != source)
        registration = registration->next;
    return registration;
}

BORA_NOINLINE struct bora_registration *bora_registration_add(struct bora_matched_writer *source,
                                                              struct bora_instance *instance)
{
    struct bora_registration *registration =
        bora_heap_allocate(source->admission->history.heap, sizeof *registration);
    if (!registration)
        return NULL;
    *registration = (struct bora_registration){
        .source = source, .instance = instance, .next = instance->registrations};
    instance->registrations = registration;
    bora_list_append(&source->registrations, &registration->link);
    return registration;
}

void bora_registration_remove(struct bora_registration *registration)
{
    struct bora_instance *instance = registration->instance;
    struct bora_matched_writer *source = registration->source;
    struct bora_registration **link = &instance->registrations;
    while (*link != registration)
        link = &(*link)->next;
    *link = registration->next;
    if (instance->author == registration) {
        instance->author = NULL;
        atomic_store_explicit(&instance->orphaned_until, instance->newest, memory_order_relaxed);
    }
    if (source->recent == registration)
        source->recent = NULL;
    bora_unlink(&registration->link);
    bora_heap_free(source->admission->history.heap, registration, sizeof *registration);
}

/* As if the writer had unregistered. False if the heap is short. */
static bool end_registration(struct bora_registration *registration, struct bora_context *context)
{
    struct bora_matched_writer *source = registration->source;
    struct bora_admission *admission = source->admission;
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
                                      .writer = bora_guid_load(&source->guid)};
    /* As in Cyclone DDS, an instance that another writer has lives on. */
    bool disposes = source->closed && source->disposes_on_close &&
                    instance->registrations == registration && !registration->next;
    struct bora_sample *notice =
        bora_make_state_change(admission, instance, &description,
                               BORA_UNREGISTERED | (disposes ? BORA_DISPOSED : 0), context);
    if (!notice)
        return false;
    registration->ends_with = notice;
    bora_enter_state_change(source, notice, context);
    return true;
}

void bora_matched_writers_sweep(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_admission *admission = BORA_CONTAINER(timer, struct bora_admission, sweep);
    for (int i = 0; i < REGISTRATIONS_PER_SWEEP; i++) {
        struct bora_matched_writer *source =
            BORA_LIST_FIRST(&admission->fading, struct bora_matched_writer, fading_link);
        if (!source)
            return;
        struct bora_registration *registration =
            BORA_LIST_FIRST(&source->registrations, struct bora_registration, link);
        if (!registration) {
            bora_unlink(&source->fading_link);
            if (source->closed)
                source->on_end(source);
        } else if (!end_registration(registration, context)) {
            bora_timer_set(&context->timers, timer, bora_after(context->now, MEMORY_RETRY_DELAY));
            return;
        }
    }
    bora_timer_set(&context->timers, timer, bora_after(context->now, 1));
}

/* On a timer, since the notices may run inline callbacks. */
void bora_matched_writer_unregister_all(struct bora_matched_writer *source,
                                        struct bora_context *context)
{
    struct bora_admission *admission = source->admission;
    bora_coherent_set_abandon(source, context);
    if (!bora_linked(&source->fading_link))
        bora_list_append(&admission->fading, &source->fading_link);
    bora_timer_reduce(&context->timers, &admission->sweep, context->now);
}

static void report(struct bora_matched_writer *source, int alive, int lapsed,
                   struct bora_context *context)
{
    struct bora_occurrence occurrence = {
        .total = lapsed > 0, .current = alive, .lapsed = lapsed, .peer = source->guid};
    bora_status_raise(source->admission->statuses, BORA_EVENT_LIVELINESS, &occurrence,
                      context->now);
}

static void on_liveliness(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    struct bora_matched_writer *source =
        BORA_CONTAINER(monitor, struct bora_matched_writer, liveliness);
    if (monitor->lapsed)
        bora_matched_writer_unregister_all(source, context);
    else
        bora_unlink(&source->fading_link);
    report(source, monitor->lapsed ? -1 : 1, monitor->lapsed ? 1 : -1, context);
}

void bora_matched_writer_init(struct bora_matched_writer *source, struct bora_admission *admission,
                              const struct bora_rtps_guid *guid,
                              void (*on_end)(struct bora_matched_writer *))
{
    source->admission = admission;
    source->guid = bora_guid_key(&guid->prefix, guid->entity);
    source->on_end = on_end;
    source->liveliness.on_change = on_liveliness;
    bora_list_init(&source->registrations);
}

void bora_matched_writer_open(struct bora_matched_writer *source, struct bora_context *context)
{
    bora_liveliness_start(&source->liveliness, context);
    report(source, 1, 0, context);
}

void bora_matched_writer_close(struct bora_matched_writer *source, struct bora_context *context)
{
    bool lapsed = source->liveliness.lapsed;
    bora_liveliness_stop(&source->liveliness, context);
    source->closed = true;
    bora_matched_writer_unregister_all(source, context);
    report(source, lapsed ? 0 : -1, lapsed ? -1 : 0, context);
}
