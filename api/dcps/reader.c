/* A reader's life and its settings. Reading is in read.c. */
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/listener.h"
#include "api/dcps/sample_info.h"
#include "api/types/filter/filter.h"

static struct bora_dcps_reader *owner_of(struct bora_admission *admission)
{
    return BORA_CONTAINER(admission, struct bora_dcps_reader, core.admission);
}

static void call_on_sample(struct bora_admission *admission, const struct bora_sample *entry,
                           uint32_t states)
{
    struct bora_dcps_reader *reader = owner_of(admission);
    bora_loan loan;
    bora_fill_loan(entry, &loan);
    bora_describe_entry(entry, (struct bora_selection_info){.states = states}, &loan.info);
    loan.handle = NULL;
    bora_worker_note_callback(reader->core.endpoint.home, &reader->core.endpoint.overrun);
    reader->on_sample(reader->handle, &loan, reader->context);
}

static void call_on_deadline(struct bora_data_endpoint *endpoint, enum bora_event event)
{
    struct bora_dcps_reader *reader =
        BORA_CONTAINER(endpoint, struct bora_dcps_reader, core.endpoint);
    bora_status status = bora_overdue_status(&reader->entity, event);
    reader->on_deadline(&status, reader->context);
}

static bool passes(struct bora_admission *admission, const struct bora_sample *sample)
{
    struct bora_dcps_reader *reader = owner_of(admission);
    if (reader->filter && !bora_filter_accepts(reader->filter, sample->payload, sample->size))
        return false;
    if (!reader->filter_function)
        return true;
    bora_loan loan = {.payload = sample->payload, .size = sample->size};
    bora_describe_sample(sample, &loan.info);
    bora_worker_note_callback(reader->core.endpoint.home, &reader->core.endpoint.overrun);
    return reader->filter_function(&loan, reader->context);
}

static int compile(const bora_type *type, const char *expression, const char *const *parameters,
                   struct bora_filter **filter)
{
    size_t count = 0;
    while (parameters && parameters[count] && count <= BORA_FILTER_MAX_PARAMETERS)
        count++;
    *filter = NULL;
    if (!expression)
        return count ? bora_refuse(-EINVAL, "filter parameters need a filter") : 0;
    return bora_filter_compile(type, expression, parameters, count, filter, bora_thread_error());
}

static int read_settings(struct bora_dcps_reader *reader, const bora_qos *qos,
                         struct bora_endpoint_settings *settings)
{
    const struct bora_endpoint_config *config = &settings->config;
    int result = bora_read_qos(reader->entity.topic, qos, false, settings);
    if (result < 0)
        return result;
    settings->config.watchdog = bora_period(bora_duration_or(reader->watchdog, BORA_INFINITE));
    if (reader->on_sample &&
        (qos->max_samples || qos->max_instances || qos->max_samples_per_instance ||
         qos->autopurge_disposed || qos->autopurge_no_writers))
        return bora_refuse(-EINVAL, "a reader with on_sample holds no samples, so it takes no "
                                    "resource limits and no autopurge delays");
    if (bora_is_untyped_with_key(reader->type) && !reader->on_sample &&
        !config->description.qos.keep_all)
        return bora_refuse(-EINVAL,
                           "an untyped reader cannot tell instances apart: use BORA_KEEP_ALL");
    return 0;
}

static bool has_inline_callbacks(const struct bora_dcps_reader *reader)
{
    return reader->on_sample || reader->filter_function || reader->on_deadline;
}

int bora_reader_start(struct bora_dcps_reader *reader)
{
    struct bora_endpoint_settings settings;
    int result = read_settings(reader, &reader->owned.qos, &settings);
    if (result < 0)
        return result;
    struct bora_data_reader *core = &reader->core;
    core->protocol.calls_user = reader->on_sample || reader->filter_function;
    core->admission.instance_events = reader->instance_events;
    core->admission.consume = reader->on_sample ? call_on_sample : NULL;
    core->admission.filter = reader->filter || reader->filter_function ? passes : NULL;
    core->endpoint.on_overdue = reader->on_deadline ? call_on_deadline : NULL;
    if (has_inline_callbacks(reader))
        bora_worker_add_inline_endpoint(bora_home_of(&reader->entity));
    result = bora_data_reader_open(core, &settings.config, bora_thread_error());
    if (result < 0 && has_inline_callbacks(reader))
        bora_worker_remove_inline_endpoint(bora_home_of(&reader->entity));
    return result;
}

void bora_reader_end(struct bora_dcps_reader *reader)
{
    if (reader->entity.enabled)
        bora_data_reader_close(&reader->core);
    if (reader->entity.enabled && has_inline_callbacks(reader))
        bora_worker_remove_inline_endpoint(bora_home_of(&reader->entity));
    bora_filter_free(reader->filter);
    free(reader->owned.memory);
}

static int prepare(struct bora_dcps_reader *reader, const bora_reader_options *options)
{
    reader->entity.kind = BORA_DCPS_READER;
    reader->entity.statuses = &reader->core.endpoint.local.statuses;
    reader->type = reader->entity.topic->type;
    reader->on_sample = options->on_sample;
    reader->on_deadline = options->on_deadline;
    reader->filter_function = options->filter_function;
    reader->context = options->context;
    reader->instance_events = options->instance_events;
    reader->watchdog = options->watchdog;

    struct bora_endpoint_settings settings;
    int result;
    if ((result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0 ||
        (result = bora_check_period("watchdog", options->watchdog)) < 0 ||
        (result = bora_listener_check(&options->listener, BORA_DCPS_READER)) < 0 ||
        (result = read_settings(reader, &options->qos, &settings)) < 0 ||
        (result = bora_own_qos(&reader->owned, &options->qos)) < 0)
        return result;
    return compile(reader->type, options->filter, options->filter_parameters, &reader->filter);
}

int bora_reader_create(bora_topic *topic, const bora_reader_options *options, bora_reader **handle)
{
    static const bora_reader_options defaults;
    options = options ? options : &defaults;
    *handle = NULL;
    int result = bora_pin_outside_callback(topic);
    if (result < 0)
        return result;
    struct bora_dcps_reader *reader = bora_allocate(sizeof *reader);
    if (!reader)
        return bora_unpin(topic, bora_refuse(-ENOMEM, "out of memory"));
    reader->entity.topic = bora_entity_of(topic);
    if ((result = prepare(reader, options)) == 0)
        result = bora_endpoint_enlist(&reader->entity, &options->listener);
    if (bora_unpin(topic, result) < 0) {
        bora_reader_end(reader);
        free(reader);
        return result;
    }
    *handle = reader->handle = reader->entity.handle;
    if ((result = bora_endpoint_complete(&reader->entity)) < 0)
        *handle = NULL;
    return result;
}

int bora_reader_delete(bora_reader *reader)
{
    return bora_entity_delete(reader);
}

static int set_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    struct bora_endpoint_settings settings;
    int result = read_settings(reader, qos, &settings);
    if (result < 0 || !entity->enabled)
        return result;
    if ((result = bora_check_changes(entity->topic, &reader->owned.qos, &settings, false)) < 0)
        return result;
    return bora_data_reader_update(&reader->core, &settings.config);
}

int bora_reader_set_qos(bora_reader *handle, const bora_qos *qos)
{
    return bora_change_qos(handle, qos, set_qos);
}

int bora_reader_qos(bora_reader *handle, bora_qos *qos)
{
    return bora_copy_qos(handle, qos);
}

struct swap {
    struct bora_dcps_reader *reader;
    struct bora_filter *filter;
};

static bool swap_filter(void *argument, struct bora_context *context)
{
    (void)context;
    struct swap *swap = argument;
    struct bora_dcps_reader *reader = swap->reader;
    struct bora_filter *old = reader->filter;
    reader->filter = swap->filter;
    swap->filter = old;
    reader->core.admission.filter = reader->filter || reader->filter_function ? passes : NULL;
    return true;
}

int bora_reader_set_filter(bora_reader *handle, const char *expression,
                           const char *const *parameters)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_reader *reader = bora_entity_of(handle);
    struct swap swap = {.reader = reader};
    if ((result = compile(reader->type, expression, parameters, &swap.filter)) < 0)
        return bora_unpin(handle, result);
    pthread_mutex_lock(&reader->entity.engine->settings);
    if (reader->entity.enabled)
        bora_worker_call(reader->core.endpoint.home, swap_filter, &swap);
    else
        swap_filter(&swap, NULL);
    pthread_mutex_unlock(&reader->entity.engine->settings);
    bora_filter_free(swap.filter);
    return bora_unpin(handle, 0);
}

int bora_reader_wait_matched(bora_reader *handle, uint32_t count, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_reader *reader = bora_entity_of(handle);
    result =
        bora_endpoint_wait_matched(&reader->core.endpoint, count, timeout, bora_thread_error());
    return bora_unpin(handle, bora_wait_result(result, NULL));
}

static int wait_for_history(struct bora_data_reader *core, bora_duration timeout)
{
    if (!core->protocol.reliable || !core->durable)
        return bora_refuse(
            -EINVAL, "only a reliable, transient-local reader can tell when history has come");
    struct bora_wait wait =
        bora_endpoint_wait(&core->endpoint, &core->protocol.statuses->signal, timeout);
    int result = 0;
    while (atomic_load_explicit(&core->protocol.streams_behind, memory_order_acquire) &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    return bora_wait_result(result, "some writer's history did not come in time");
}

int bora_reader_wait_history(bora_reader *handle, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_reader *reader = bora_entity_of(handle);
    return bora_unpin(handle, wait_for_history(&reader->core, timeout));
}

bora_match_status bora_reader_match_status(const bora_reader *reader)
{
    return bora_match_status_of(reader);
}

bora_guid bora_reader_guid(const bora_reader *reader)
{
    return bora_guid_of(reader);
}

const bora_type *bora_reader_type(const bora_reader *reader)
{
    return bora_type_of(reader);
}
