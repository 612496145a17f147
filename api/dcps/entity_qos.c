/* Keeps an endpoint's QoS, and changes it. */
#include "api/dcps/endpoint_qos.h"

static const void *keep(uint8_t **end, const void *bytes, size_t size)
{
    const void *copy = size ? *end : NULL;
    if (size)
        *end = bora_store(*end, bytes, size);
    return copy;
}

int bora_own_qos(struct bora_owned_qos *owned, const bora_qos *qos)
{
    size_t count = 0, size = qos->user_data.size + qos->topic_data.size + qos->group_data.size;
    for (; qos->partitions && qos->partitions[count]; count++)
        size += strlen(qos->partitions[count]) + 1;
    const char **names = owned->memory = calloc(1, (count + 1) * sizeof *names + size);
    if (!names)
        return bora_refuse(-ENOMEM, "out of memory");
    uint8_t *end = (uint8_t *)(names + count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = keep(&end, qos->partitions[i], strlen(qos->partitions[i]) + 1);
    owned->qos = *qos;
    owned->qos.partitions = count ? names : NULL;
    owned->qos.user_data.data = keep(&end, qos->user_data.data, qos->user_data.size);
    owned->qos.topic_data.data = keep(&end, qos->topic_data.data, qos->topic_data.size);
    owned->qos.group_data.data = keep(&end, qos->group_data.data, qos->group_data.size);
    return 0;
}

static const char *changed_policy(const struct bora_endpoint_config *one,
                                  const struct bora_endpoint_config *other)
{
#define DIFFERS(field) (one->description.qos.field != other->description.qos.field)
    if (DIFFERS(reliable) || DIFFERS(max_blocking_time))
        return "RELIABILITY";
    if (DIFFERS(durability))
        return "DURABILITY";
    if (DIFFERS(keep_all) || DIFFERS(depth))
        return "HISTORY";
    if (DIFFERS(durable_depth))
        return "DURABILITY_SERVICE";
    if (DIFFERS(liveliness) || DIFFERS(liveliness_lease))
        return "LIVELINESS";
    if (DIFFERS(ownership))
        return "OWNERSHIP";
    if (DIFFERS(destination_order))
        return "DESTINATION_ORDER";
    if (DIFFERS(access_scope) || DIFFERS(coherent_access) || DIFFERS(ordered_access))
        return "PRESENTATION";
    if (DIFFERS(type_consistency))
        return "TYPE_CONSISTENCY_ENFORCEMENT";
    if (DIFFERS(representations))
        return "DATA_REPRESENTATION";
    if (memcmp(&one->limits, &other->limits, sizeof one->limits) != 0 ||
        one->max_sample_size != other->max_sample_size)
        return "RESOURCE_LIMITS";
    return NULL;
}

int bora_check_changes(struct bora_dcps_topic *topic, const bora_qos *before,
                       const struct bora_endpoint_settings *settings, bool writer)
{
    struct bora_endpoint_settings old;
    int result = bora_read_qos(topic, before, writer, &old);
    const char *policy = result < 0 ? NULL : changed_policy(&old.config, &settings->config);
    return policy ? BORA_FAIL(-EPERM, "%s cannot change once an endpoint is enabled", policy)
                  : result;
}

static struct bora_owned_qos *owned_by(struct bora_dcps_entity *entity)
{
    return entity->kind == BORA_DCPS_WRITER ? &((struct bora_dcps_writer *)entity)->owned
                                            : &((struct bora_dcps_reader *)entity)->owned;
}

int bora_change_qos(void *handle, const bora_qos *qos,
                    int (*apply)(struct bora_dcps_entity *entity, const bora_qos *qos))
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    struct bora_endpoint_settings settings;
    struct bora_owned_qos copy = {0};
    pthread_mutex_lock(&entity->engine->settings);
    result = bora_read_qos(entity->topic, qos, entity->kind == BORA_DCPS_WRITER, &settings);
    if (result == 0 && (result = bora_own_qos(&copy, qos)) == 0 &&
        (result = apply(entity, &copy.qos)) == 0) {
        struct bora_owned_qos old = *owned_by(entity);
        *owned_by(entity) = copy;
        copy = old;
    }
    pthread_mutex_unlock(&entity->engine->settings);
    free(copy.memory);
    return bora_unpin(handle, result == -ENOMEM ? bora_refuse(result, "out of memory") : result);
}

int bora_copy_qos(void *handle, bora_qos *qos)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    pthread_mutex_lock(&entity->engine->settings);
    *qos = owned_by(entity)->qos;
    pthread_mutex_unlock(&entity->engine->settings);
    return bora_unpin(handle, 0);
}
