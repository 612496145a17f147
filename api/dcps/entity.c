/* How every kind of entity begins. Its end is in deletion.c. */
#include "api/dcps/listener.h"
#include "engine/discovery/participant_message.h"
#include "pmd/os/numa.h"

int bora_entity_enlist(struct bora_dcps_entity *entity, bora_engine *engine,
                       const bora_listener *listener)
{
    struct bora_slot *slot = bora_slots_take(&engine->slots, engine);
    if (!slot)
        return bora_refuse(-ENOMEM, "out of memory");
    entity->engine = engine;
    entity->handle = bora_handle_of(slot);
    entity->enabled = !entity->topic;
    bora_listener_init(entity, listener);
    bora_list_append(entity->participant ? &entity->participant->children : &engine->entities,
                     &entity->link);

    slot->entity = entity;
    atomic_store_explicit(&slot->type, entity->topic ? entity->topic->type : NULL,
                          memory_order_relaxed);
    atomic_fetch_add_explicit(&slot->word, BORA_PIN, memory_order_relaxed);
    atomic_fetch_or_explicit(&slot->word, BORA_SLOT_DISABLED, memory_order_relaxed);
    bora_slot_clear(slot, BORA_SLOT_CLOSED | (entity->enabled ? BORA_SLOT_DISABLED : 0));
    return 0;
}

int bora_endpoint_enlist(struct bora_dcps_entity *entity, const bora_listener *listener)
{
    struct bora_dcps_topic *topic = entity->topic;
    entity->participant = topic->entity.participant;
    bora_control_lock(bora_control_in(&topic->entity));
    int result = bora_handle_pin(topic->entity.handle, 0); /* topics are closed under this lock */
    if (result == 0)
        result = bora_unpin(topic->entity.handle,
                            bora_entity_enlist(entity, topic->entity.engine, listener));
    topic->endpoints += result == 0;
    bora_control_unlock(bora_control_in(&topic->entity));
    return result;
}

static int enable(struct bora_dcps_entity *entity)
{
    int result = 0;
    pthread_mutex_lock(&entity->engine->settings);
    if (!entity->enabled) {
        bool near = bora_numa_enter(entity->engine->node);
        result = entity->kind == BORA_DCPS_WRITER
                     ? bora_writer_start((struct bora_dcps_writer *)entity)
                     : bora_reader_start((struct bora_dcps_reader *)entity);
        entity->enabled = result == 0;
        bora_numa_leave(near);
    }
    pthread_mutex_unlock(&entity->engine->settings);
    if (result == 0) {
        bora_slot_clear(bora_slot_of(entity->handle), BORA_SLOT_DISABLED);
        bora_listener_catch_up(entity);
    }
    return result;
}

/* What failed to start is in no state to try again. */
static int enable_or_delete(struct bora_dcps_entity *entity)
{
    void *handle = entity->handle;
    int result = bora_unpin(handle, enable(entity));
    if (result < 0) {
        struct bora_error cause = *bora_thread_error();
        bora_entity_delete(handle);
        *bora_thread_error() = cause;
    }
    return result;
}

int bora_endpoint_complete(struct bora_dcps_entity *entity)
{
    return entity->participant->manual_enable && !entity->topic->builtin
               ? bora_unpin(entity->handle, 0)
               : enable_or_delete(entity);
}

int bora_enable(bora_entity *handle)
{
    int result = bora_pin_outside_callback(handle);
    return result < 0 ? result : enable_or_delete(bora_entity_of(handle));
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

bora_guid bora_guid_of(const void *handle)
{
    struct bora_rtps_guid guid = {0};
    if (bora_handle_pin(handle, 0) < 0)
        return bora_public_guid(&guid);
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    if (entity->topic)
        guid =
            BORA_CONTAINER(entity->statuses, struct bora_local_endpoint, statuses)->endpoint.guid;
    else
        guid = (struct bora_rtps_guid){
            ((struct bora_dcps_participant *)entity)->local.metatraffic.prefix,
            BORA_ENTITY_PARTICIPANT};
    bora_unpin(handle, 0);
    return bora_public_guid(&guid);
}
