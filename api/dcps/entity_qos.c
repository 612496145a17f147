/* Keeps an entity's QoS, and the defaults that a factory hands down. */
#include "api/dcps/endpoint_qos.h"
#include "api/dcps/entity_tree.h"
#include "api/dcps/group.h"
#include "api/dcps/qos_fields.h"

static const bora_qos unset;

/* The result points into `given`, and into the QoS of the entity and of its group and topic. */
static bora_qos resolve(const struct bora_dcps_entity *entity, const bora_qos *given)
{
    bora_qos qos = *given;
    if (!given->exact)
        bora_inherit_qos(&qos, entity->inherited_qos, entity->kind);
    if (!entity->topic)
        return qos;
    bora_drop_idle_fields(&qos, given->exact ? &unset : given);
    if (entity->topic->builtin)
        return qos;
    if (bora_group_of(entity))
        bora_copy_shared_policies(&qos, entity->kind, entity->parent->qos, entity->parent->kind);
    if (entity->topic->entity.qos->topic_data.size)
        qos.topic_data = entity->topic->entity.qos->topic_data;
    return qos;
}

int bora_entity_replace_qos(struct bora_dcps_entity *entity, const bora_qos *given)
{
    int result = bora_check_qos_fields(given, entity->kind, bora_group_of(entity));
    if (result < 0)
        return result;
    bora_qos resolved = resolve(entity, given);
    if (entity->ops->check_qos && (result = entity->ops->check_qos(entity, &resolved)) < 0)
        return result;
    bora_qos *given_copy = given == entity->given_qos ? NULL : bora_clone_qos(given);
    bora_qos *copy = bora_clone_qos(&resolved);
    if (!copy || (!given_copy && given != entity->given_qos))
        result = -ENOMEM;
    else if (entity->enabled && entity->ops->apply_qos)
        result = entity->ops->apply_qos(entity, copy);
    if (result < 0) {
        free(given_copy);
        free(copy);
        return result == -ENOMEM ? bora_out_of_memory() : result;
    }
    free(entity->qos);
    entity->qos = copy;
    if (given_copy) {
        free(entity->given_qos);
        entity->given_qos = given_copy;
    }
    return 0;
}

int bora_entity_init_qos(struct bora_dcps_entity *entity, const struct bora_entity_request *request)
{
    bora_qos inherited = unset;
    if (entity->topic)
        bora_inherit_qos(&inherited, entity->topic->entity.qos, entity->kind);
    inherited.topic_data = unset.topic_data; /* which follows the topic's instead */
    bora_inherit_qos(&inherited,
                     entity->parent ? entity->parent->default_qos[entity->kind]
                                    : entity->engine->default_participant_qos,
                     entity->kind);
    if (entity->ops->adjust_inherited_qos)
        entity->ops->adjust_inherited_qos(entity, request->options, &inherited);
    if (!request->builtin && bora_qos_difference(&inherited, &unset, entity->kind) &&
        !(entity->inherited_qos = bora_clone_qos(&inherited)))
        return bora_out_of_memory();
    return bora_entity_replace_qos(entity, request->qos);
}

void bora_entity_free_qos(struct bora_dcps_entity *entity)
{
    free(entity->qos);
    free(entity->given_qos);
    free(entity->inherited_qos);
    for (size_t i = 0; i < BORA_LENGTH(entity->default_qos); i++)
        free(entity->default_qos[i]);
}

int bora_entity_refresh_qos(struct bora_dcps_entity *endpoint, void *unused)
{
    (void)unused;
    return endpoint->enabled ? bora_entity_replace_qos(endpoint, endpoint->given_qos) : 0;
}

int bora_lock_qos(void *handle, struct bora_dcps_entity **entity)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    *entity = bora_entity_of(handle);
    pthread_mutex_lock(&(*entity)->engine->qos_lock);
    return (*entity)->qos ? 0
                          : bora_unlock_qos(*entity, bora_refuse(-EINVAL, "a guard has no QoS"));
}

int bora_unlock_qos(struct bora_dcps_entity *entity, int result)
{
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return bora_unpin(entity->handle, result);
}

int bora_set_qos(bora_entity *handle, const bora_qos *qos)
{
    struct bora_dcps_entity *entity;
    int result = bora_lock_qos(handle, &entity);
    if (result < 0)
        return result;
    if ((result = bora_entity_replace_qos(entity, qos ? qos : &unset)) == 0 &&
        entity->ops->pass_on_qos)
        result = entity->ops->pass_on_qos(entity);
    return bora_unlock_qos(entity, result);
}

static int hand_out(const bora_qos *qos, enum bora_dcps_kind kind, bora_qos **copy)
{
    bora_qos filled = bora_fill_defaults(qos ? *qos : unset, kind);
    return (*copy = bora_clone_qos(&filled)) ? 0 : bora_out_of_memory();
}

int bora_get_qos(bora_entity *handle, bora_qos **qos)
{
    *qos = NULL;
    struct bora_dcps_entity *entity;
    int result = bora_lock_qos(handle, &entity);
    if (result < 0)
        return result;
    /* An endpoint that is not enabled has yet to follow its group and topic. */
    bora_qos resolved = resolve(entity, entity->given_qos);
    bora_inherit_qos(&resolved,
                     &(bora_qos){.ownership_strength = entity->given_qos->ownership_strength,
                                 .durability_depth = entity->given_qos->durability_depth},
                     entity->kind);
    if (entity->topic && entity->topic->builtin) {
        resolved.reliability = BORA_RELIABLE;
        resolved.durability = BORA_TRANSIENT_LOCAL;
    }
    return bora_unlock_qos(entity, hand_out(&resolved, entity->kind, qos));
}

void bora_qos_free(bora_qos *qos)
{
    free(qos);
}

static int get_given_qos(void *handle, bora_qos *qos)
{
    struct bora_dcps_entity *entity;
    int result = bora_lock_qos(handle, &entity);
    if (result < 0)
        return result;
    *qos = *entity->given_qos;
    return bora_unlock_qos(entity, 0);
}

int bora_writer_set_qos(bora_writer *writer, const bora_qos *qos)
{
    return bora_set_qos(BORA_ENTITY(writer), qos);
}

int bora_writer_qos(bora_writer *writer, bora_qos *qos)
{
    return get_given_qos(writer, qos);
}

int bora_reader_set_qos(bora_reader *reader, const bora_qos *qos)
{
    return bora_set_qos(BORA_ENTITY(reader), qos);
}

int bora_reader_qos(bora_reader *reader, bora_qos *qos)
{
    return get_given_qos(reader, qos);
}

/* With `qos_lock`. */
static int replace_default(bora_qos **kept, const bora_qos *qos, enum bora_dcps_kind kind,
                           bool in_group)
{
    int result = qos ? bora_check_qos_fields(qos, kind, in_group) : 0;
    if (result < 0 || (qos && (result = bora_check_policies(qos)) < 0))
        return result;
    bora_qos *copy = qos ? bora_clone_qos(qos) : NULL;
    if (qos && !copy)
        return bora_out_of_memory();
    free(*kept);
    *kept = copy;
    return 0;
}

/* bora_lock_qos(), for a factory of that type of entity. Returns their kind. */
static int lock_factory(bora_entity *handle, bora_entity_type type,
                        struct bora_dcps_entity **factory)
{
    int kind = bora_kind_of_type(type);
    int result = kind < 0 ? kind : bora_lock_qos(handle, factory);
    if (result < 0)
        return result;
    if ((*factory)->ops->child_kinds >> kind & 1)
        return kind;
    return bora_unlock_qos(*factory,
                           BORA_FAIL(-EINVAL, "a %s creates no %s",
                                     bora_kind_name((*factory)->kind), bora_kind_name(kind)));
}

int bora_get_default_qos(bora_entity *handle, bora_entity_type type, bora_qos **qos)
{
    *qos = NULL;
    struct bora_dcps_entity *factory;
    int kind = lock_factory(handle, type, &factory);
    return kind < 0 ? kind
                    : bora_unlock_qos(factory, hand_out(factory->default_qos[kind], kind, qos));
}

int bora_set_default_qos(bora_entity *handle, bora_entity_type type, const bora_qos *qos)
{
    struct bora_dcps_entity *factory;
    int kind = lock_factory(handle, type, &factory);
    if (kind < 0)
        return kind;
    return bora_unlock_qos(
        factory, replace_default(&factory->default_qos[kind], qos, kind, bora_is_group(factory)));
}

int bora_get_default_participant_qos(bora_engine *engine, bora_qos **qos)
{
    *qos = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    pthread_mutex_lock(&engine->qos_lock);
    result = hand_out(engine->default_participant_qos, BORA_DCPS_PARTICIPANT, qos);
    pthread_mutex_unlock(&engine->qos_lock);
    return result;
}

int bora_set_default_participant_qos(bora_engine *engine, const bora_qos *qos)
{
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    pthread_mutex_lock(&engine->qos_lock);
    result = replace_default(&engine->default_participant_qos, qos, BORA_DCPS_PARTICIPANT, false);
    pthread_mutex_unlock(&engine->qos_lock);
    return result;
}

int bora_copy_from_topic_qos(bora_qos *qos, bora_entity_type type, const bora_qos *topic_qos)
{
    if (type != BORA_WRITER && type != BORA_READER)
        return bora_refuse(-EINVAL, "only writers and readers share policies with a topic");
    bora_bytes topic_data = qos->topic_data;
    bora_copy_shared_policies(qos, bora_kind_of_type(type), topic_qos, BORA_DCPS_TOPIC);
    qos->topic_data = topic_data;
    return 0;
}
