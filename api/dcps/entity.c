/* Creates and enables entities. They are deleted in entity_deletion.c. */
#include "api/dcps/entity_tree.h"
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

/* With `qos_lock`. */
static bool starts_disabled(const struct bora_entity_request *request)
{
    const struct bora_dcps_entity *factory = request->parent;
    return request->disabled || !request->ops->enable ||
           (factory && (!factory->enabled || (factory->qos->manual_enable && !request->builtin)));
}

/* Returns 1 if the entity is to be enabled now. `qos_lock` is held until it is in the tree, so that
 * it misses no change of its factory's. */
static int set_up(struct bora_dcps_entity *entity, const struct bora_entity_request *request)
{
    entity->ops = request->ops;
    entity->kind = request->ops->kind;
    entity->engine = request->parent ? request->parent->engine : request->engine;
    entity->statuses = (struct bora_statuses *)((char *)entity + request->ops->statuses_offset);
    entity->parent = request->parent;
    entity->topic = request->topic;
    entity->internal = request->internal;
    bora_list_init(&entity->children);
    int result = entity->ops->init ? entity->ops->init(entity, request->options) : 0;
    if (result < 0 || (result = bora_listener_check(request->listener, entity)) < 0)
        return result;
    pthread_mutex_lock(&entity->engine->qos_lock);
    if (!request->qos || (result = bora_entity_init_qos(entity, request)) == 0) {
        bora_control_lock(bora_control_in(entity));
        result = attach(entity, request);
        bora_control_unlock(bora_control_in(entity));
    }
    if (result == 0)
        result = !starts_disabled(request);
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return result;
}

/* With `qos_lock`. An endpoint's group or topic may have changed while it was not enabled. */
static int start(struct bora_dcps_entity *entity)
{
    if (entity->enabled)
        return 0;
    if (entity->parent && !entity->parent->enabled)
        return BORA_FAIL(-ENOTCONN, "its %s is not enabled: call bora_enable() for that first",
                         bora_kind_name(entity->parent->kind));
    int result = 0;
    if (entity->topic && ((result = start(&entity->topic->entity)) < 0 ||
                          (result = bora_entity_replace_qos(entity, entity->given_qos)) < 0))
        return result;
    bool near = bora_numa_enter(entity->engine->node);
    result = entity->ops->enable(entity);
    bora_numa_leave(near);
    if (result < 0)
        return result;
    entity->enabled = true;
    bora_slot_clear(bora_slot_of(entity->handle), BORA_SLOT_DISABLED);
    bora_listener_catch_up(entity);
    return 0;
}

static void delete_after_failure(void *handle)
{
    struct bora_error cause = *bora_thread_error();
    bora_entity_delete(handle);
    *bora_thread_error() = cause;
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
        bora_entity_free_qos(entity);
        free(entity);
        return result;
    }
    memcpy(handle, &entity->handle, sizeof(void *));
    void *created = entity->handle;
    if (result == 0)
        return bora_unpin(created, 0);
    pthread_mutex_lock(&entity->engine->qos_lock);
    result = bora_unlock_qos(entity, start(entity));
    if (result < 0) {
        delete_after_failure(created);
        memset(handle, 0, sizeof(void *));
    }
    return result;
}

/* For a factory that is pinned. A child that was deleted meanwhile is no failure. */
static int enable_children(struct bora_dcps_entity *factory)
{
    struct bora_handle_list children;
    int result = bora_list_children(factory, &children);
    for (size_t i = 0; i < children.count; i++) {
        int enabled = bora_enable(children.handles[i]);
        result = enabled < 0 && enabled != -EIDRM ? enabled : result;
    }
    free(children.handles);
    return result;
}

int bora_enable(bora_entity *handle)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    pthread_mutex_lock(&entity->engine->qos_lock);
    bool cascades = !entity->enabled && entity->ops->child_kinds && !entity->qos->manual_enable;
    result = start(entity);
    /* An endpoint that failed to start cannot try again. */
    bool spoilt = result < 0 && entity->topic && entity->parent->enabled;
    pthread_mutex_unlock(&entity->engine->qos_lock);
    if (result == 0 && cascades)
        result = enable_children(entity);
    bora_unpin(handle, 0);
    if (spoilt)
        delete_after_failure(handle);
    return result;
}
