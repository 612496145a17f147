/* Deletes entities that other threads may be using. The thread that closes an entity's slot owns
 * its deletion. It ends the waits on it, and holds no lock while the calls under way finish. */
#include "api/dcps/listener.h"
#include "api/dcps/topic.h"

/* The entities that one call deletes, newest first, linked through `next_deleted`. */
struct deletion {
    bora_engine *engine;
    struct bora_dcps_entity *first;
    bool waits_for_loans;
};

/* With control's lock. Closes its descendants too. Does nothing if another thread is deleting the
 * entity already. */
static void close_entity(struct deletion *deletion, struct bora_dcps_entity *entity)
{
    if (!bora_slot_close(bora_slot_of(entity->handle)))
        return;
    entity->next_deleted = deletion->first;
    deletion->first = entity;
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        close_entity(deletion, child);
    }
}

/* Closes what was still being created when its parent was closed. */
static void close_children(struct deletion *deletion)
{
    bora_control_lock(&deletion->engine->runtime.control);
    for (struct bora_dcps_entity *parent = deletion->first; parent; parent = parent->next_deleted) {
        BORA_LIST_EACH(struct bora_dcps_entity, child, &parent->children, link) {
            close_entity(deletion, child);
        }
    }
    bora_control_unlock(&deletion->engine->runtime.control);
}

/* Ends the waits on the newly closed entities, and sleeps until no call is using any of them. */
static void drain(struct deletion *deletion)
{
    for (struct bora_dcps_entity *entity = deletion->first; entity && !entity->drained;
         entity = entity->next_deleted) {
        atomic_store_explicit(&entity->statuses->closing, true, memory_order_relaxed);
        bora_signal_raise(&entity->statuses->signal); /* which publishes `closing` */
        bora_signal_raise(&bora_slot_of(entity->handle)->signal);
        if (entity->ops->wake)
            entity->ops->wake(entity);
        bora_notify_waitsets(entity);
        bora_listener_unpin(entity);
    }
    for (struct bora_dcps_entity *entity = deletion->first; entity && !entity->drained;
         entity = entity->next_deleted) {
        bora_slot_drain(bora_slot_of(entity->handle), deletion->waits_for_loans);
        entity->drained = true;
    }
}

/* Other threads may still be deleting some of its children or dependents. */
static void await_dependents(struct bora_dcps_entity *entity)
{
    bora_control_lock(bora_control_in(entity));
    while (entity->dependents || !bora_list_empty(&entity->children)) {
        uint32_t ticket = bora_signal_prepare(&entity->engine->entity_deleted);
        bora_control_unlock(bora_control_in(entity));
        bora_signal_sleep(&entity->engine->entity_deleted, ticket, BORA_NEVER);
        bora_control_lock(bora_control_in(entity));
    }
    bora_control_unlock(bora_control_in(entity));
}

static void destroy(struct bora_dcps_entity *entity)
{
    await_dependents(entity);
    if (entity->ops->child_kinds && entity->enabled)
        bora_listener_await(entity);
    if (entity->ops->destroy)
        entity->ops->destroy(entity);

    bora_engine *engine = entity->engine;
    bora_control_lock(&engine->runtime.control);
    bora_unlink(&entity->link);
    if (entity->topic)
        entity->topic->entity.dependents--;
    bora_slots_give(&engine->slots, bora_slot_of(entity->handle));
    bora_signal_raise(&engine->entity_deleted);
    bora_control_unlock(&engine->runtime.control);
    bora_entity_free_qos(entity);
    free(entity);
}

static void destroy_kind(struct deletion *deletion, enum bora_dcps_kind kind)
{
    for (struct bora_dcps_entity **link = &deletion->first, *entity; (entity = *link);) {
        if (entity->kind != kind) {
            link = &entity->next_deleted;
            continue;
        }
        *link = entity->next_deleted;
        destroy(entity);
    }
}

/* Once a parent is drained no child of it is still being created, so the last can be closed.
 * Writers linger at the same time as each other, and while their readers still exist. */
static void delete_closed(struct deletion *deletion)
{
    while (deletion->first && !deletion->first->drained) {
        drain(deletion);
        close_children(deletion);
    }
    bora_time began = bora_time_of(deletion->engine);
    for (struct bora_dcps_entity *entity = deletion->first; entity; entity = entity->next_deleted) {
        if (entity->ops->linger && entity->enabled)
            entity->ops->linger(entity, began);
    }
    bora_time began_again = bora_time_of(deletion->engine);
    for (struct bora_dcps_entity *entity = deletion->first; entity; entity = entity->next_deleted) {
        if (entity->ops->linger_again && entity->enabled)
            entity->ops->linger_again(entity, began, began_again);
    }
    for (enum bora_dcps_kind kind = 0; kind < BORA_DCPS_KINDS; kind++)
        destroy_kind(deletion, kind);
}

/* Whether this thread would wait for ever, or for a loan, in deleting the entity. */
static int check_unused(struct bora_dcps_entity *entity)
{
    if (bora_listener_holds_up_deletion(entity))
        return bora_refuse(-EDEADLK, "another thread's deletion is waiting for this listener");
    if (bora_slot_has_loans(bora_slot_of(entity->handle)))
        return BORA_FAIL(-EBUSY, "samples of topic '%s' are on loan: end the loans first",
                         entity->topic->entry->name);
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        int result = check_unused(child);
        if (result < 0)
            return result;
    }
    return 0;
}

/* With control's lock. */
static int check_deletable(struct bora_dcps_entity *entity)
{
    int enabled = bora_is_enabled(entity->handle);
    if (enabled < 0) /* another thread has begun to delete it */
        return enabled;
    if (entity->kind == BORA_DCPS_PARTICIPANT && bora_current_dispatcher && enabled)
        return bora_refuse(-EDEADLK, "a listener may not delete a participant");
    if (entity->dependents && entity->kind == BORA_DCPS_FILTERED_TOPIC)
        return bora_refuse(-EBUSY, "the filtered topic still has readers");
    if (entity->dependents)
        return BORA_FAIL(-EBUSY, "topic '%s' still has writers, readers or filtered topics",
                         ((struct bora_dcps_topic *)entity)->entry->name);
    return check_unused(entity);
}

int bora_entity_delete(void *handle)
{
    int result = handle ? bora_pin_outside_callback(handle) : 0;
    if (!handle || result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    struct deletion deletion = {.engine = entity->engine, .waits_for_loans = true};
    bora_control_lock(&deletion.engine->runtime.control);
    if ((result = check_deletable(entity)) == 0)
        close_entity(&deletion, entity);
    bora_control_unlock(&deletion.engine->runtime.control);
    if (bora_unpin(handle, result) == 0)
        delete_closed(&deletion);
    return result;
}

/* With control's lock. The built-in topics and their subscriber stay. */
static void close_contents(struct deletion *deletion, struct bora_dcps_entity *entity)
{
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        if (child->internal)
            close_contents(deletion, child);
        else
            close_entity(deletion, child);
    }
}

int bora_delete_contained(bora_entity *handle)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    struct deletion deletion = {.engine = entity->engine, .waits_for_loans = true};
    bora_control_lock(&deletion.engine->runtime.control);
    if (!bora_list_empty(&entity->children) && (result = check_unused(entity)) == 0)
        close_contents(&deletion, entity);
    bora_control_unlock(&deletion.engine->runtime.control);
    if (bora_unpin(handle, result) == 0)
        delete_closed(&deletion);
    return result;
}

void bora_entities_delete(bora_engine *engine)
{
    /* A listener that is still running may create more. */
    for (bool again = true; again;) {
        struct deletion deletion = {.engine = engine};
        bora_control_lock(&engine->runtime.control);
        BORA_LIST_EACH(struct bora_dcps_entity, entity, &engine->entities, link) {
            close_entity(&deletion, entity);
        }
        again = !bora_list_empty(&engine->entities);
        bora_control_unlock(&engine->runtime.control);
        delete_closed(&deletion);
    }
}
