/* Creates, changes and deletes writers. Writing is in write.c. */
#include "api/dcps/writer.h"
#include "api/dcps/durability.h"
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/group.h"
#include "api/dcps/status.h"
#include "api/types/xtypes/interpreter.h"
#include "engine/discovery/participant_message.h"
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
    int result = bora_read_qos(&writer->entity, qos, settings);
    if (result == 0 && bora_is_untyped_with_key(writer->type) && !qos->of_service &&
        !settings->config.type.check && !settings->config.description.qos.keep_all)
        return bora_refuse(-EINVAL,
                           "an untyped writer cannot tell instances apart: use BORA_KEEP_ALL");
    return result;
}

static int enable(struct bora_dcps_entity *entity)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    struct bora_endpoint_settings settings;
    struct bora_endpoint_config *config = &settings.config;
    int result = read_settings(writer, entity->qos, &settings);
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
    if (reserved && bora_has_flat_keys(writer->type))
        config->max_payload_size =
            bora_max(config->max_payload_size, BORA_BOTH_KEY_FORMS(config->max_key_size));
    writer->max_change_size = reserved ? config->max_payload_size : writer->max_payload_size;
    writer->core.membership.group = bora_group_of(entity) ? &bora_group_of(entity)->writers : NULL;
    writer->core.endpoint.on_overdue = writer->on_deadline ? call_on_deadline : NULL;
    if (writer->on_deadline)
        bora_worker_add_inline_endpoint(bora_home_of(&writer->entity));
    result = bora_data_writer_open(&writer->core, config, &writer->flow, bora_thread_error());
    if (result < 0 && writer->on_deadline)
        bora_worker_remove_inline_endpoint(bora_home_of(&writer->entity));
    if (result == 0 && bora_group_of(entity) && bora_group_of(entity)->suspensions)
        bora_data_writer_hold(&writer->core, BORA_SUSPEND_GROUP);
    entity->guid = bora_public_guid(&writer->core.endpoint.local.endpoint.guid);
    return result;
}

static void wake(struct bora_dcps_entity *entity)
{
    bora_signal_raise(&((struct bora_dcps_writer *)entity)->core.progress);
}

/* False if the linger, counted from `since`, runs out first. */
static bool await_delivery(struct bora_dcps_writer *writer, bora_time since)
{
    bora_duration spent = bora_elapsed(since, bora_time_of(writer->entity.engine));
    bora_duration left = writer->linger == BORA_FOREVER ? BORA_FOREVER : writer->linger - spent;
    return bora_writer_wait_delivered(writer, left, true) == 0;
}

/* Disposes come after the wait, since they would push values out of a keep-last history. */
static void deliver_and_dispose(struct bora_dcps_entity *entity, bora_time since)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    bora_writer_group_leave(&writer->core);
    if (!await_delivery(writer, since) && !writer->entity.topic->builtin)
        bora_log_abandoned(&writer->core, writer->linger ? BORA_WARNING : BORA_INFO);
    writer->disposed_all = bora_writer_dispose_all(writer);
}

static void deliver_disposes(struct bora_dcps_entity *entity, bora_time since, bora_time written_at)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    if (writer->disposed_all && !await_delivery(writer, since))
        bora_data_writer_wait_sent(&writer->core,
                                   bora_elapsed(bora_time_of(writer->entity.engine),
                                                bora_after(written_at, TIME_TO_SEND_DISPOSES)));
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    if (writer->entity.enabled)
        bora_data_writer_close(&writer->core);
    if (writer->entity.enabled && writer->on_deadline)
        bora_worker_remove_inline_endpoint(bora_home_of(&writer->entity));
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    const bora_writer_options *options = given;
    writer->type = writer->entity.topic->type;
    writer->linger = bora_duration_or(options->linger, DEFAULT_LINGER);
    writer->flow =
        (struct bora_flow_control){options->window ? options->window : DEFAULT_WINDOW,
                                   options->rate_limit, options->unpacked, options->fragment_size};
    writer->on_deadline = options->on_deadline;
    writer->context = options->context;
    if (options->rate_limit > HIGHEST_RATE_LIMIT)
        return bora_refuse(-EINVAL, "rate_limit is over 10^12 bytes a second: 0 means no limit");
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_endpoint_settings settings;
    int result = read_settings((struct bora_dcps_writer *)entity, qos, &settings);
    return result < 0 ? result : bora_check_immutable_qos(entity, &settings);
}

static int apply_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_dcps_writer *writer = (struct bora_dcps_writer *)entity;
    struct bora_endpoint_settings settings;
    int result = read_settings(writer, qos, &settings);
    return result < 0 ? result : bora_data_writer_update(&writer->core, &settings.config);
}

static const struct bora_entity_ops writer_ops = {
    .kind = BORA_DCPS_WRITER,
    .size = sizeof(struct bora_dcps_writer),
    .statuses_offset = offsetof(struct bora_dcps_writer, core.endpoint.local.statuses),
    .statuses = {[BORA_EVENT_MATCHED] = BORA_PUBLICATION_MATCHED,
                 [BORA_EVENT_INCOMPATIBLE] = BORA_OFFERED_INCOMPATIBLE_QOS,
                 [BORA_EVENT_DEADLINE] = BORA_OFFERED_DEADLINE_MISSED,
                 [BORA_EVENT_LIVELINESS] = BORA_LIVELINESS_LOST},
    .init = init,
    .enable = enable,
    .check_qos = check_qos,
    .apply_qos = apply_qos,
    .wake = wake,
    .linger = deliver_and_dispose,
    .linger_again = deliver_disposes,
    .destroy = destroy,
};

int bora_writer_add(struct bora_dcps_topic *topic, const bora_writer_options *options,
                    bora_writer **handle)
{
    struct bora_entity_request request = {&writer_ops, .options = options, .qos = &options->qos,
                                          .listener = &options->listener};
    return bora_endpoint_create(topic, options->publisher, request, handle);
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
    return bora_unpin(topic, bora_writer_add(parent, options ? options : &defaults, writer));
}

int bora_writer_delete(bora_writer *writer)
{
    return bora_entity_delete(writer);
}

int bora_writer_wait_acknowledged(bora_writer *handle, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    return bora_unpin(handle, bora_writer_wait_delivered(writer, timeout, false));
}

bora_representation bora_writer_representation(const bora_writer *handle)
{
    if (bora_handle_pin(handle, BORA_SLOT_DISABLED) < 0)
        return BORA_REPRESENTATION_DEFAULT;
    const struct bora_dcps_writer *writer = bora_entity_of(handle);
    return bora_unpin(handle, (int)bora_version_to_write(writer));
}

int bora_assert_liveliness(bora_entity *handle)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    if (entity->kind == BORA_DCPS_WRITER)
        bora_data_writer_ask(&((struct bora_dcps_writer *)entity)->core, BORA_WRITER_ASSERT);
    else if (entity->kind == BORA_DCPS_PARTICIPANT)
        bora_participant_assert(&((struct bora_dcps_participant *)entity)->local.assertions,
                                bora_time_of(entity->engine));
    else
        result = bora_refuse(-EINVAL, "only a writer or a participant has liveliness");
    return bora_unpin(handle, result);
}
