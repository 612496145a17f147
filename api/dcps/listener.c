#include "api/dcps/listener.h"

#include "api/dcps/topic.h"
#include "api/dcps/waitset_entries.h"
#include "engine/runtime/endpoint_log.h"

/* The entity that this thread has pinned to run its listener. */
static _Thread_local struct bora_dcps_entity *calling;

/* The slots whose `listening` it holds meanwhile: the entity's, and perhaps its participant's. */
static _Thread_local struct bora_slot *own_slot, *parent_slot;

void bora_notify_waitsets(struct bora_dcps_entity *entity)
{
    for (size_t i = 0; i < BORA_LENGTH(entity->waitsets); i++) {
        /* Pairs with the release in swap_entry(). */
        struct bora_waitset_entry *entry =
            atomic_load_explicit(&entity->waitsets[i], memory_order_acquire);
        if (entry)
            bora_waitset_entry_notify(entry);
    }
}

/* The statuses that it or its participant listens for. */
static uint32_t listened(struct bora_dcps_entity *entity)
{
    uint32_t all = atomic_load_explicit(&entity->listened, memory_order_relaxed);
    if (entity->parent)
        all |= atomic_load_explicit(&entity->parent->listened, memory_order_relaxed);
    return all & BORA_DATA_ON_READERS ? all | BORA_DATA_AVAILABLE : all;
}

static void post(struct bora_dcps_entity *entity, uint32_t statuses)
{
    if (statuses & listened(entity))
        bora_dispatcher_post(&entity->engine->runtime.dispatcher,
                             &bora_slot_of(entity->handle)->listen, statuses);
}

static void observe(struct bora_statuses *statuses, enum bora_event event)
{
    struct bora_dcps_entity *entity = statuses->owner;
    bora_notify_waitsets(entity);
    if (event == BORA_EVENT_DATA)
        bora_notify_waitsets(entity->parent);
    post(entity, entity->ops->statuses[event]);
}

void bora_listener_catch_up(struct bora_dcps_entity *entity)
{
    bora_notify_waitsets(entity);
    if (entity->parent)
        post(entity, bora_statuses_of(entity));
}

static void report_overrun(bora_engine *engine, const char *topic, const bora_status *status,
                           bora_duration duration)
{
    struct bora_control *control = &engine->runtime.control;
    bora_control_lock(control);
    bora_count(&control->context, BORA_COUNT_LISTENER_OVERRUNS);
    bora_log(control->discovery.log, BORA_WARNING,
             "topic '%s': a listener for %s held the dispatcher for %.1f ms", topic,
             bora_status_name(status->kind), (double)duration / BORA_MILLISECOND);
    bora_control_unlock(control);
}

/* The callback may delete the entity, and then its topic. */
static void call(struct bora_dcps_entity *entity, bora_listener listener, const bora_status *status)
{
    bora_engine *engine = entity->engine;
    const struct bora_dcps_topic *topic =
        entity->topic ? entity->topic : (struct bora_dcps_topic *)entity;
    char name[BORA_MAX_NAME + 1];
    memcpy(name, topic->entry->name, strlen(topic->entry->name) + 1);
    bora_time began = bora_time_of(engine);
    listener.callback(status, listener.context);
    bora_duration duration = bora_elapsed(began, bora_time_of(engine));
    if (duration >= BORA_ALARMING_OVERRUN)
        report_overrun(engine, name, status, duration);
}

/* The participant's listener, locked, if the event may be for it; otherwise a blank one. */
static bora_listener lock_parent_listener(struct bora_dcps_entity *entity, uint32_t kind)
{
    struct bora_dcps_entity *parent = entity->parent;
    uint32_t wanted = (kind & ~entity->listener.statuses) |
                      (kind == BORA_DATA_AVAILABLE ? BORA_DATA_ON_READERS : 0);
    if (!(atomic_load_explicit(&parent->listened, memory_order_relaxed) & wanted))
        return (bora_listener){0};
    parent_slot = bora_slot_of(parent->handle);
    bora_lock(&parent_slot->listening);
    return parent->listener;
}

static void dispatch_event(struct bora_dcps_entity *entity, enum bora_event event, uint32_t kind)
{
    bora_listener parent = lock_parent_listener(entity, kind);
    bora_listener chosen = entity->listener.statuses & kind ? entity->listener : parent;
    if (event == BORA_EVENT_DATA)
        entity->engine->runtime.dispatcher.source = bora_home_of(entity);
    bora_status status;
    if (event == BORA_EVENT_DATA && (parent.statuses & BORA_DATA_ON_READERS)) {
        status = bora_blank_status(entity, BORA_DATA_ON_READERS);
        call(entity, parent, &status);
    } else if (chosen.statuses & kind && chosen.callback) {
        status = bora_take_status(entity, event);
        call(entity, chosen, &status);
    }
    if (parent_slot)
        bora_unlock(&parent_slot->listening);
    parent_slot = NULL;
}

/* Passes on the first of the posted statuses that has changed, from `event` on. Returns the event
 * to go on from. */
static unsigned dispatch_next(struct bora_dcps_entity *entity, unsigned event, uint32_t *posted)
{
    uint32_t changed = entity->parent ? (uint32_t)bora_changed_statuses(entity, *posted) : 0;
    uint32_t kind = 0;
    while (event <= BORA_EVENT_DATA && !(kind = entity->ops->statuses[event] & changed))
        event++;
    *posted &= ~kind;
    if (kind)
        dispatch_event(entity, event, kind);
    return event + 1;
}

/* The slot may have passed to another entity since this was posted, which does no harm. A listener
 * may delete its entity, so that is pinned afresh for each. */
static void dispatch(struct bora_task *task, uint32_t posted, struct bora_context *unused)
{
    (void)unused;
    struct bora_slot *slot = own_slot = BORA_CONTAINER(task, struct bora_slot, listen);
    bool open = true;
    for (unsigned event = 0; open && posted && event <= BORA_EVENT_DATA;) {
        bora_lock(&slot->listening);
        if ((open = bora_handle_pin(bora_handle_of(slot), BORA_SLOT_DISABLED) == 0)) {
            calling = slot->entity;
            event = dispatch_next(calling, event, &posted);
            bora_listener_unpin(calling);
        }
        bora_unlock(&slot->listening);
    }
    own_slot = NULL;
}

void bora_listener_unpin(struct bora_dcps_entity *entity)
{
    if (!entity || entity != calling)
        return;
    calling = NULL;
    bora_unpin(entity->handle, 0);
}

int bora_listener_check(const bora_listener *listener, const struct bora_dcps_entity *entity)
{
    if (!listener)
        return 0;
    if (!listener->statuses != !listener->callback)
        return bora_refuse(-EINVAL, "a listener needs both its statuses and its callback");
    uint32_t possible =
        entity->kind == BORA_DCPS_PARTICIPANT ? BORA_ALL_STATUSES : bora_statuses_of(entity);
    if (listener->statuses & ~possible && (listener->statuses != BORA_ALL_STATUSES || !possible))
        return BORA_FAIL(-EINVAL, "this kind of entity has no status %s",
                         bora_status_name(1u << __builtin_ctz(listener->statuses & ~possible)));
    return 0;
}

static void store_listener(struct bora_dcps_entity *entity, const bora_listener *listener)
{
    entity->listener = listener ? *listener : (bora_listener){0};
    if (entity->kind != BORA_DCPS_PARTICIPANT)
        entity->listener.statuses &= bora_statuses_of(entity);
    atomic_store_explicit(&entity->listened, entity->listener.statuses, memory_order_relaxed);
}

void bora_listener_init(struct bora_dcps_entity *entity, const bora_listener *listener)
{
    struct bora_task *task = &bora_slot_of(entity->handle)->listen;
    if (!task->run) /* a slot's task may still be posted from its last use */
        task->run = dispatch;
    store_listener(entity, listener);
    entity->statuses->owner = entity;
    entity->statuses->observer = observe;
    atomic_init(&entity->statuses->watched,
                entity->listener.statuses || (entity->parent && entity->parent->statuses->watched));
}

static void watch(struct bora_dcps_entity *entity)
{
    atomic_store_explicit(&entity->statuses->watched, true, memory_order_relaxed);
    bora_signal_raise(&entity->statuses->signal);
    bora_listener_catch_up(entity);
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        watch(child);
    }
}

void bora_entity_watch(struct bora_dcps_entity *entity)
{
    bora_control_lock(bora_control_in(entity));
    watch(entity);
    bora_control_unlock(bora_control_in(entity));
}

static int set_listener(bora_entity *handle, const bora_listener *listener)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    if ((result = bora_listener_check(listener, entity)) == 0) {
        store_listener(entity, listener);
        bora_entity_watch(entity);
    }
    return bora_unpin(handle, result);
}

int bora_set_listener(bora_entity *handle, const bora_listener *listener)
{
    int result = handle ? bora_refuse_in_callback() : bora_handle_refuse(handle, 0);
    if (result < 0)
        return result;
    struct bora_slot *slot = bora_slot_of(handle);
    if (slot == own_slot || slot == parent_slot)
        return set_listener(handle, listener);
    bora_lock(&slot->listening);
    result = set_listener(handle, listener);
    bora_unlock(&slot->listening);
    return result;
}
