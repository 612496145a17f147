#include "api/dcps/group.h"

#include "api/dcps/endpoint_qos.h"
#include "api/dcps/entity_tree.h"
#include "api/dcps/qos_fields.h"

static int init(struct bora_dcps_entity *entity, const void *given)
{
    (void)entity;
    const bora_group_options *options = given;
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

static int enable(struct bora_dcps_entity *entity)
{
    struct bora_dcps_group *group = (struct bora_dcps_group *)entity;
    struct bora_rtps_guid guid;
    bora_control_lock(bora_control_in(entity));
    int result = bora_local_participant_new_guid(
        &bora_participant_of(entity)->local,
        entity->kind == BORA_DCPS_PUBLISHER ? BORA_KIND_WRITER_GROUP : BORA_KIND_READER_GROUP,
        &guid, bora_thread_error());
    bora_control_unlock(bora_control_in(entity));
    if (result < 0)
        return result;
    group->entity_id = guid.entity;
    entity->guid = bora_public_guid(&guid);
    const bora_qos *qos = entity->qos;
    bool has_group_scope = qos->access_scope == BORA_GROUP_SCOPE;
    group->coherent = qos->coherent_access;
    if (entity->kind == BORA_DCPS_PUBLISHER)
        bora_writer_group_init(&group->writers, has_group_scope);
    else
        bora_reader_group_init(&group->readers, &entity->engine->runtime, has_group_scope,
                               qos->coherent_access, qos->ordered_access);
    return 0;
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_group *group = (struct bora_dcps_group *)entity;
    if (entity->enabled && entity->kind == BORA_DCPS_PUBLISHER)
        bora_writer_group_destroy(&group->writers);
    else if (entity->enabled)
        bora_reader_group_destroy(&group->readers);
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    int result = bora_check_policies(qos);
    return result < 0 || !entity->enabled
               ? result
               : bora_check_fixed_policies(entity->qos, qos, entity->kind);
}

static int pass_on_qos(struct bora_dcps_entity *entity)
{
    return bora_visit_descendants(
        entity, entity->kind == BORA_DCPS_PUBLISHER ? BORA_DCPS_WRITER : BORA_DCPS_READER,
        bora_entity_refresh_qos, NULL);
}

#define GROUP_OPS                                                                                  \
    .size = sizeof(struct bora_dcps_group),                                                        \
    .statuses_offset = offsetof(struct bora_dcps_group, statuses), .init = init, .enable = enable, \
    .check_qos = check_qos, .pass_on_qos = pass_on_qos, .destroy = destroy

static const struct bora_entity_ops publisher_ops = {
    .kind = BORA_DCPS_PUBLISHER,
    .child_kinds = 1 << BORA_DCPS_WRITER,
    .child_statuses = BORA_PUBLICATION_MATCHED | BORA_OFFERED_INCOMPATIBLE_QOS |
                      BORA_OFFERED_DEADLINE_MISSED | BORA_LIVELINESS_LOST,
    GROUP_OPS,
};

static const struct bora_entity_ops subscriber_ops = {
    .kind = BORA_DCPS_SUBSCRIBER,
    .statuses = {[BORA_EVENT_DATA] = BORA_DATA_ON_READERS},
    .child_kinds = 1 << BORA_DCPS_READER,
    .child_statuses = BORA_SUBSCRIPTION_MATCHED | BORA_REQUESTED_INCOMPATIBLE_QOS |
                      BORA_REQUESTED_DEADLINE_MISSED | BORA_WATCHDOG_EXPIRED |
                      BORA_LIVELINESS_CHANGED | BORA_SAMPLE_LOST | BORA_SAMPLE_REJECTED |
                      BORA_DATA_AVAILABLE,
    GROUP_OPS,
};

static const bora_group_options defaults;

static int create(const struct bora_entity_ops *ops, bora_participant *participant,
                  const bora_group_options *options, void *handle)
{
    options = options ? options : &defaults;
    memset(handle, 0, sizeof(void *));
    int result = bora_pin_outside_callback(participant);
    if (result < 0)
        return result;
    struct bora_entity_request request = {ops, .parent = bora_entity_of(participant),
                                          .options = options, .qos = &options->qos,
                                          .listener = &options->listener};
    return bora_unpin(participant, bora_entity_create(&request, handle));
}

int bora_builtin_subscriber_add(struct bora_dcps_participant *participant, bora_subscriber **handle)
{
    struct bora_entity_request request = {&subscriber_ops,      .parent = &participant->entity,
                                          .options = &defaults, .qos = &defaults.qos,
                                          .builtin = true,      .internal = true};
    return bora_entity_create(&request, handle);
}

int bora_publisher_create(bora_participant *participant, const bora_group_options *options,
                          bora_publisher **publisher)
{
    return create(&publisher_ops, participant, options, publisher);
}

int bora_subscriber_create(bora_participant *participant, const bora_group_options *options,
                           bora_subscriber **subscriber)
{
    return create(&subscriber_ops, participant, options, subscriber);
}

int bora_publisher_delete(bora_publisher *publisher)
{
    return bora_entity_delete(publisher);
}

int bora_subscriber_delete(bora_subscriber *subscriber)
{
    return bora_entity_delete(subscriber);
}
