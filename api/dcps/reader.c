/* Creates, changes and deletes readers. Reading is in read.c. */
#include "api/dcps/reader.h"
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/group.h"
#include "api/dcps/request_end.h"
#include "api/dcps/sample_info.h"
#include "api/dcps/status.h"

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
    loan.handle = bora_callback_loan_handle(entry);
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

static bool has_filter_function(const struct bora_dcps_reader *reader)
{
    bora_filter_function *own = reader->filter.given.function;
    return (own && own != bora_is_own_reply) ||
           (reader->filtered_topic && reader->filtered_topic->filter.given.function);
}

static bool passes(struct bora_admission *admission, const struct bora_sample *sample)
{
    struct bora_dcps_reader *reader = owner_of(admission);
    if (has_filter_function(reader))
        bora_worker_note_callback(reader->core.endpoint.home, &reader->core.endpoint.overrun);
    return (!reader->filtered_topic ||
            bora_dcps_filter_accepts(&reader->filtered_topic->filter, sample)) &&
           bora_dcps_filter_accepts(&reader->filter, sample);
}

static void use_filters(struct bora_dcps_reader *reader)
{
    reader->core.admission.filter =
        reader->filtered_topic || bora_dcps_filter_is_set(&reader->filter) ? passes : NULL;
}

int bora_check_states(const struct bora_dcps_entity *entity, uint32_t states)
{
    if (entity->kind != BORA_DCPS_READER || ((const struct bora_dcps_reader *)entity)->on_sample ||
        states & ~BORA_ANY_STATE)
        return bora_refuse(-EINVAL, "states are bora_state bits, for a reader that holds samples");
    return 0;
}

static int read_settings(struct bora_dcps_reader *reader, const bora_qos *qos,
                         struct bora_endpoint_settings *settings)
{
    const struct bora_endpoint_config *config = &settings->config;
    int result = bora_read_qos(&reader->entity, qos, settings);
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
    return reader->on_sample || has_filter_function(reader) || reader->on_deadline;
}

static int enable(struct bora_dcps_entity *entity)
{
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    struct bora_endpoint_settings settings;
    int result = read_settings(reader, entity->qos, &settings);
    if (result < 0)
        return result;
    reader->handle = entity->handle;
    struct bora_data_reader *core = &reader->core;
    core->protocol.calls_user = reader->on_sample || has_filter_function(reader);
    core->admission.instance_events = reader->instance_events;
    core->admission.consume = reader->on_sample ? call_on_sample : NULL;
    use_filters(reader);
    core->membership.group = bora_group_of(entity) ? &bora_group_of(entity)->readers : NULL;
    core->endpoint.on_overdue = reader->on_deadline ? call_on_deadline : NULL;
    if (has_inline_callbacks(reader))
        bora_worker_add_inline_endpoint(bora_home_of(&reader->entity));
    result = bora_data_reader_open(core, &settings.config, bora_thread_error());
    if (result < 0 && has_inline_callbacks(reader))
        bora_worker_remove_inline_endpoint(bora_home_of(&reader->entity));
    entity->guid = bora_public_guid(&core->endpoint.local.endpoint.guid);
    return result;
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    if (reader->entity.enabled)
        bora_data_reader_close(&reader->core);
    if (reader->entity.enabled && has_inline_callbacks(reader))
        bora_worker_remove_inline_endpoint(bora_home_of(&reader->entity));
    bora_dcps_filter_free(&reader->filter);
    bora_filtered_topic_release(reader->filtered_topic);
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    const bora_reader_options *options = given;
    reader->type = reader->entity.topic->type;
    reader->on_sample = options->on_sample;
    reader->on_deadline = options->on_deadline;
    reader->context = options->context;
    reader->instance_events = options->instance_events;
    reader->watchdog = options->watchdog;
    int result = bora_check_reserved(options->reserved, sizeof options->reserved);
    if (result < 0 || (result = bora_check_period("watchdog", options->watchdog)) < 0)
        return result;
    bora_content_filter filter = {options->filter, options->filter_parameters,
                                  options->filter_function, options->context};
    if ((result = bora_dcps_filter_init(&reader->filter, reader->type, &filter)) < 0 ||
        !options->filtered_topic)
        return result;
    bora_control_lock(bora_control_in(entity));
    result =
        bora_filtered_topic_hold(options->filtered_topic, entity->topic, &reader->filtered_topic);
    bora_control_unlock(bora_control_in(entity));
    return result;
}

/* A reader with on_sample holds no samples to limit or purge. */
static void adjust_inherited_qos(struct bora_dcps_entity *entity, const void *options,
                                 bora_qos *qos)
{
    (void)options;
    if (!((struct bora_dcps_reader *)entity)->on_sample)
        return;
    qos->max_samples = qos->max_payload_size = 0;
    qos->max_instances = qos->max_samples_per_instance = 0;
    qos->autopurge_disposed = qos->autopurge_no_writers = 0;
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_endpoint_settings settings;
    int result = read_settings((struct bora_dcps_reader *)entity, qos, &settings);
    return result < 0 ? result : bora_check_immutable_qos(entity, &settings);
}

static int apply_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    struct bora_endpoint_settings settings;
    int result = read_settings(reader, qos, &settings);
    return result < 0 ? result : bora_data_reader_update(&reader->core, &settings.config);
}

static const struct bora_entity_ops reader_ops = {
    .kind = BORA_DCPS_READER,
    .size = sizeof(struct bora_dcps_reader),
    .statuses_offset = offsetof(struct bora_dcps_reader, core.endpoint.local.statuses),
    .statuses = {[BORA_EVENT_MATCHED] = BORA_SUBSCRIPTION_MATCHED,
                 [BORA_EVENT_INCOMPATIBLE] = BORA_REQUESTED_INCOMPATIBLE_QOS,
                 [BORA_EVENT_DEADLINE] = BORA_REQUESTED_DEADLINE_MISSED,
                 [BORA_EVENT_WATCHDOG] = BORA_WATCHDOG_EXPIRED,
                 [BORA_EVENT_LIVELINESS] = BORA_LIVELINESS_CHANGED,
                 [BORA_EVENT_LOST] = BORA_SAMPLE_LOST,
                 [BORA_EVENT_REJECTED] = BORA_SAMPLE_REJECTED,
                 [BORA_EVENT_DATA] = BORA_DATA_AVAILABLE},
    .init = init,
    .enable = enable,
    .adjust_inherited_qos = adjust_inherited_qos,
    .check_qos = check_qos,
    .apply_qos = apply_qos,
    .destroy = destroy,
};

int bora_reader_create(bora_topic *topic, const bora_reader_options *options, bora_reader **handle)
{
    static const bora_reader_options defaults;
    options = options ? options : &defaults;
    *handle = NULL;
    int result = bora_pin_outside_callback(topic);
    if (result < 0)
        return result;
    struct bora_entity_request request = {&reader_ops, .options = options, .qos = &options->qos,
                                          .listener = &options->listener};
    return bora_unpin(
        topic, bora_endpoint_create(bora_entity_of(topic), options->subscriber, request, handle));
}

int bora_reader_delete(bora_reader *reader)
{
    return bora_entity_delete(reader);
}

struct swap {
    struct bora_dcps_reader *reader;
    struct bora_dcps_filter *filter;
};

static bool swap_filter(void *argument, struct bora_context *context)
{
    (void)context;
    struct swap *swap = argument;
    bora_dcps_filter_swap(&swap->reader->filter, swap->filter);
    use_filters(swap->reader);
    return true;
}

static void install_filter(struct bora_dcps_entity *entity, struct bora_dcps_filter *replacement)
{
    struct swap swap = {(struct bora_dcps_reader *)entity, replacement};
    if (entity->enabled)
        bora_worker_call(bora_home_of(entity), swap_filter, &swap);
    else
        swap_filter(&swap, NULL);
}

int bora_reader_set_filter(bora_reader *reader, const char *expression,
                           const char *const *parameters)
{
    static const struct bora_filter_owner owner = {offsetof(struct bora_dcps_reader, filter),
                                                   install_filter};
    return bora_dcps_filter_set(&owner, reader, &expression, parameters);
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
