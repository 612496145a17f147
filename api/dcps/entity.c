/* Creates and enables entities. They are deleted in entity_deletion.c. */
#include "api/dcps/listener.h"
#include "api/dcps/topic.h"
#include "pmd/os/numa.h"

/* With control's lock. Links the entity into the tree, and opens its handle with one pin. */
static void open_handle(struct bora_dcps_entity *entity, struct bora_slot *slot,
                        const bora_listener *listener)
{
    entity->handle = bora_handle_of(slot);
    entity->enabled = !entity->ops->enable;
    bora_listener_init(entity, listener);
    bora_list_append(entity->parent ? &entity->parent->children : &entity->engine->entities,
                     &entity->link);
    if (entity->topic)
        entity->topic->entity.dependents++;

    slot->entity = entity;
    atomic_store_explicit(&slot->type, entity->topic ? entity->topic->type : NULL,
                          memory_order_relaxed);
    atomic_fetch_add_explicit(&slot->word, BORA_PIN, memory_order_relaxed);
    atomic_fetch_or_explicit(&slot->word, BORA_SLOT_DISABLED, memory_order_relaxed);
    bora_slot_clear(slot, BORA_SLOT_CLOSED | (entity->enabled ? BORA_SLOT_DISABLED : 0));
}

/* With control's lock. Topics are closed under it too, so a closed one gains no endpoint. */
static int attach(struct bora_dcps_entity *entity, const struct bora_entity_request *request)
{
    int result = entity->topic ? bora_handle_pin(entity->topic->entity.handle, 0) : 0;
    if (result < 0)
        return result;
    if (entity->topic)
        bora_unpin(entity->topic->entity.handle, 0);
    struct bora_slot *slot = bora_slots_take(&entity->engine->slots, entity->engine);
    if (!slot)
        return bora_out_of_memory();
    if (entity->ops->attach && (result = entity->ops->attach(entity, request->options)) < 0)
        bora_slots_give(&entity->engine->slots, slot);
    else
        open_handle(entity, slot, request->listener);
    return result;
}

static int set_up(struct bora_dcps_entity *entity, const struct bora_entity_request *request)
{
    entity->ops = request->ops;
    entity->kind = request->ops->kind;
    entity->engine = request->parent ? request->parent->engine : request->engine;
    entity->statuses = (struct bora_statuses *)((char *)entity + request->ops->statuses_offset);
    entity->parent = request->parent;
    entity->topic = request->topic;
    bora_list_init(&entity->children);
    int result = entity->ops->init ? entity->ops->init(entity, request->options) : 0;
    if (result < 0 || (result = bora_listener_check(request->listener, entity)) < 0 ||
        (request->qos && (result = bora_entity_replace_qos(entity, request->qos)) < 0))
        return result;
    bora_control_lock(bora_control_in(entity));
    result = attach(entity, request);
    bora_control_unlock(bora_control_in(entity));
    return result;
}

static int enable(struct bora_dcps_entity *entity)
{
    int result = 0;
    pthread_mutex_lock(&entity->engine->qos_lock);
    if (!entity->enabled) {
        bool near = bora_numa_enter(entity->engine->node);
        result = entity->ops->enable(entity);
        entity->enabled = result == 0;
        bora_numa_leave(near);
    }
    pthread_mutex_unlock(&entity->engine->qos_lock);
    if (result == 0) {
        bora_slot_clear(bora_slot_of(entity->handle), BORA_SLOT_DISABLED);
        bora_listener_catch_up(entity);
    }
    return result;
}

/* Gives up the pin. An entity that failed to start cannot try again, so it is deleted. */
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

int bora_entity_create(const struct bora_entity_request *request, void *handle)
{
    memset(handle, 0, sizeof(void *));
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_allocate(request->ops->size);
    if (!entity)
        return bora_out_of_memory();
    if ((result = set_up(entity, request)) < 0) {
        if (entity->ops->destroy)
            entity->ops->destroy(entity);
        free(entity->qos);
        free(entity);
        return result;
    }
    memcpy(handle, &entity->handle, sizeof(void *));
    if (!entity->ops->enable || request->disabled)
        return bora_unpin(entity->handle, 0);
    if ((result = enable_or_delete(entity)) < 0)
        memset(handle, 0, sizeof(void *));
    return result;
}

int bora_enable(bora_entity *handle)
{
    int result = bora_pin_outside_callback(handle);
    return result < 0 ? result : enable_or_delete(bora_entity_of(handle));
}
