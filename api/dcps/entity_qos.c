/* Keeps an entity's QoS, and gets and sets it. */
#include "api/dcps/entity.h"

static const void *keep(uint8_t **end, const void *bytes, size_t size)
{
    const void *copy = size ? *end : NULL;
    if (size)
        *end = bora_store(*end, bytes, size);
    return copy;
}

/* The copy and all that it points to are one allocation. NULL if memory is short. */
static bora_qos *clone_qos(const bora_qos *qos)
{
    size_t count = 0, size = qos->user_data.size + qos->topic_data.size + qos->group_data.size;
    for (; qos->partitions && qos->partitions[count]; count++)
        size += strlen(qos->partitions[count]) + 1;
    bora_qos *copy = calloc(1, sizeof *copy + (count + 1) * sizeof(char *) + size);
    if (!copy)
        return NULL;
    const char **names = (const char **)(copy + 1);
    uint8_t *end = (uint8_t *)(names + count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = keep(&end, qos->partitions[i], strlen(qos->partitions[i]) + 1);
    *copy = *qos;
    copy->partitions = count ? names : NULL;
    copy->user_data.data = keep(&end, qos->user_data.data, qos->user_data.size);
    copy->topic_data.data = keep(&end, qos->topic_data.data, qos->topic_data.size);
    copy->group_data.data = keep(&end, qos->group_data.data, qos->group_data.size);
    return copy;
}

int bora_entity_replace_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    int result = entity->ops->check_qos ? entity->ops->check_qos(entity, qos) : 0;
    if (result < 0)
        return result;
    bora_qos *copy = clone_qos(qos);
    if (!copy)
        return bora_out_of_memory();
    if (entity->enabled && entity->ops->apply_qos &&
        (result = entity->ops->apply_qos(entity, copy)) < 0) {
        free(copy);
        return result == -ENOMEM ? bora_out_of_memory() : result;
    }
    free(entity->qos);
    entity->qos = copy;
    return 0;
}

static int set_qos(void *handle, const bora_qos *qos)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    pthread_mutex_lock(&entity->engine->qos_lock);
    result = bora_entity_replace_qos(entity, qos);
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return bora_unpin(handle, result);
}

static int get_qos(void *handle, bora_qos *qos)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    pthread_mutex_lock(&entity->engine->qos_lock);
    *qos = *entity->qos;
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return bora_unpin(handle, 0);
}

int bora_writer_set_qos(bora_writer *writer, const bora_qos *qos)
{
    return set_qos(writer, qos);
}

int bora_writer_qos(bora_writer *writer, bora_qos *qos)
{
    return get_qos(writer, qos);
}

int bora_reader_set_qos(bora_reader *reader, const bora_qos *qos)
{
    return set_qos(reader, qos);
}

int bora_reader_qos(bora_reader *reader, bora_qos *qos)
{
    return get_qos(reader, qos);
}
