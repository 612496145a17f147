/* A writer's life and its settings. Writing is in write.c. */
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/listener.h"
#include "engine/runtime/endpoint_log.h"

#define DEFAULT_WINDOW (256u << 10)
#define DEFAULT_LINGER BORA_SECONDS(1)
#define TIME_TO_SEND_DISPOSES BORA_MS(100) /* even if a stuck reader has used up the linger */
#define HIGHEST_RATE_LIMIT UINT64_C(1000000000000)

static void call_on_deadline(struct bora_data_endpoint *endpoint, enum bora_event event)
{
    struct bora_dcps_writer *writer =
        BORA_CONTAINER(endpoint, struct bora_dcps_writer, core.endpoint);
    bora_status status = bora_overdue_status(&writer->entity, event);
    writer->on_deadline(&status, writer->context);
}

static int read_settings(struct bora_dcps_writer *writer, const bora_qos *qos,
                         struct bora_endpoint_settings *settings)
{
    int result = bora_read_qos(writer->entity.topic, qos, true, settings);
    if (result == 0 && bora_is_untyped_with_key(writer->type) &&
        !settings->config.description.qos.keep_all)
        return bora_refuse(-EINVAL,
                           "an untyped writer cannot tell instances apart: use BORA_KEEP_ALL");
    return result;
}

int bora_writer_start(struct bora_dcps_writer *writer)
{
    struct bora_endpoint_settings settings;
    struct bora_endpoint_config *config = &settings.config;
    int result = read_settings(writer, &writer->owned.qos, &settings);
    if (result < 0)
        return result;
    bool reserved = config->limits.samples && config->max_payload_size;
    writer->representation = settings.representation;
    atomic_init(&writer->version, settings.representation);
    writer->adapts = settings.adapts;
    config->description.version = settings.adapts ? &writer->version : NULL;
    writer->coherent = config->description.qos.coherent_access;
    writer->max_payload_size =
        reserved ? config->max_payload_size : config->runtime->max_sample_size;
    if (reserved && writer->type->flatten_key)
        config->max_payload_size =
            bora_max(config->max_payload_size, BORA_BOTH_KEY_FORMS(config->max_key_size));
    writer->max_change_size = reserved ? config->max_payload_size : writer->max_payload_size;
    writer->core.endpoint.on_overdue = writer->on_deadline ? call_on_deadline : NULL;
    if (writer->on_deadline)
        bora_worker_add_inline_endpoint(bora_home_of(&writer->entity));
    result = bora_data_writer_open(&writer->core, config, &writer->flow, bora_thread_error());
    if (result < 0 && writer->on_deadline)
        bora_worker_remove_inline_endpoint(bora_home_of(&writer->entity));
    return result;
}

static bool linger(struct bora_dcps_writer *writer, bora_time since)
{
    bora_duration spent = bora_elapsed(since, bora_time_of(writer->entity.engine));
    bora_duration left = writer->linger == BORA_FOREVER ? BORA_FOREVER : writer->linger - spent;
    return bora_data_writer_wait_done(&writer->core, left, true) == 0;
}

/* Disposes come after the wait, since they would push values out of a keep-last history. */
void bora_writer_wind_down(struct bora_dcps_writer *writer, bora_time since)
{
    if (!writer->entity.enabled)
        return;
    if (!linger(writer, since) && !writer->entity.topic->builtin)
        bora_log_abandoned(&writer->core, writer->linger ? BORA_WARNING : BORA_INFO);
    writer->disposed_all = bora_writer_dispose_all(writer);
}

void bora_writer_await_disposes(struct bora_dcps_writer *writer, bora_time since,
                                bora_time written_at)
{
    if (writer->disposed_all && !linger(writer, since))
        bora_data_writer_wait_sent(&writer->core,
                                   bora_elapsed(bora_time_of(writer->entity.engine),
                                                bora_after(written_at, TIME_TO_SEND_DISPOSES)));
}

void bora_writer_end(struct bora_dcps_writer *writer)
{
    if (writer->entity.enabled)
        bora_data_writer_close(&writer->core);
    if (writer->entity.enabled && writer->on_deadline)
        bora_worker_remove_inline_endpoint(bora_home_of(&writer->entity));
    free(writer->owned.memory);
}

static int prepare(struct bora_dcps_writer *writer, const bora_writer_options *options)
{
    writer->entity.kind = BORA_DCPS_WRITER;
    writer->entity.statuses = &writer->core.endpoint.local.statuses;
    writer->type = writer->entity.topic->type;
    writer->linger = bora_duration_or(options->linger, DEFAULT_LINGER);
    writer->flow = (struct bora_flow_control){options->window ? options->window : DEFAULT_WINDOW,
                                              options->rate_limit, options->unpacked};
    writer->on_deadline = options->on_deadline;
    writer->context = options->context;
    if (options->rate_limit > HIGHEST_RATE_LIMIT)
        return bora_refuse(-EINVAL, "rate_limit is over 10^12 bytes a second: 0 means no limit");

    struct bora_endpoint_settings settings;
    int result;
    if ((result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0 ||
        (result = bora_listener_check(&options->listener, BORA_DCPS_WRITER)) < 0 ||
        (result = read_settings(writer, &options->qos, &settings)) < 0)
        return result;
    return bora_own_qos(&writer->owned, &options->qos);
}

int bora_writer_add(struct bora_dcps_topic *topic, const bora_writer_options *options,
                    bora_writer **handle)
{
    struct bora_dcps_writer *writer = bora_allocate(sizeof *writer);
    if (!writer)
        return bora_unpin(topic->entity.handle, bora_refuse(-ENOMEM, "out of memory"));
    writer->entity.topic = topic;
    int result = prepare(writer, options);
    if (result == 0)
        result = bora_endpoint_enlist(&writer->entity, &options->listener);
    if (bora_unpin(topic->entity.handle, result) < 0) {
        bora_writer_end(writer);
        free(writer);
        return result;
    }
    *handle = writer->entity.handle;
    if ((result = bora_endpoint_complete(&writer->entity)) < 0)
        *handle = NULL;
    return result;
}

int bora_writer_create(bora_topic *topic, const bora_writer_options *options, bora_writer **writer)
{
    static const bora_writer_options defaults;
    *writer = NULL;
    int result = bora_pin_outside_callback(topic);
    if (result < 0)
        return result;
    struct bora_dcps_topic *parent = bora_entity_of(topic);
    if (parent->builtin)
        return bora_unpin(topic, bora_refuse(-EINVAL, "a built-in topic can only be read"));
    return bora_writer_add(parent, options ? options : &defaults, writer);
}

int bora_writer_delete(bora_writer *writer)
{
    return bora_entity_delete(writer);
}

static int set_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    struct bora_endpoint_settings settings;
    int result = read_settings(writer, qos, &settings);
    if (result < 0 || !entity->enabled)
        return result;
    if ((result = bora_check_changes(entity->topic, &writer->owned.qos, &settings, true)) < 0)
        return result;
    return bora_data_writer_update(&writer->core, &settings.config);
}

int bora_writer_set_qos(bora_writer *handle, const bora_qos *qos)
{
    return bora_change_qos(handle, qos, set_qos);
}

int bora_writer_qos(bora_writer *handle, bora_qos *qos)
{
    return bora_copy_qos(handle, qos);
}

int bora_writer_wait_matched(bora_writer *handle, uint32_t count, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    result =
        bora_endpoint_wait_matched(&writer->core.endpoint, count, timeout, bora_thread_error());
    return bora_unpin(handle, bora_wait_result(result, NULL));
}

int bora_writer_wait_acknowledged(bora_writer *handle, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    result = bora_data_writer_wait_done(&writer->core, timeout, false);
    return bora_unpin(
        handle, bora_writer_failure(writer, result, "some samples were not acknowledged in time"));
}

bora_match_status bora_writer_match_status(const bora_writer *writer)
{
    return bora_match_status_of(writer);
}

bora_guid bora_writer_guid(const bora_writer *writer)
{
    return bora_guid_of(writer);
}

const bora_type *bora_writer_type(const bora_writer *writer)
{
    return bora_type_of(writer);
}

bora_representation bora_writer_representation(const bora_writer *handle)
{
    if (bora_handle_pin(handle, BORA_SLOT_DISABLED) < 0)
        return BORA_REPRESENTATION_DEFAULT;
    const struct bora_dcps_writer *writer = bora_entity_of(handle);
    return bora_unpin(handle, (int)bora_version_to_write(writer));
}
