#include "api/dcps/listener.h"

#include "api/dcps/reader.h"
#include "api/dcps/topic.h"
#include "api/dcps/waitset_entries.h"
#include "engine/runtime/endpoint_log.h"

/* Posted beside the statuses, to pass on BORA_DATA_AVAILABLE whoever wants BORA_DATA_ON_READERS. */
#define NOTIFY_READER (1u << 30)

/* A listener that this thread is running. They nest if one notifies a subscriber's readers. */
struct running {
    struct bora_dcps_entity *pinned; /* whose status it is; NULL once the listener deletes that */
    struct bora_slot *locked[2];     /* that entity's `listening`, and perhaps an ancestor's */
    struct running *outer;
};

static _Thread_local struct running *running;

static bool has_locked(const struct bora_slot *slot)
{
    for (const struct running *call = running; call; call = call->outer)
        if (call->locked[0] == slot || call->locked[1] == slot)
            return true;
    return false;
}

/* Returns what to give to unlock_listener(). */
static struct bora_slot *lock_listener(struct bora_slot *slot)
{
    if (has_locked(slot))
        return NULL;
    bora_lock(&slot->listening);
    return slot;
}

static void unlock_listener(struct bora_slot *slot)
{
    if (slot)
        bora_unlock(&slot->listening);
}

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

/* The statuses that it or one of its ancestors listens for. */
static uint32_t listened(struct bora_dcps_entity *entity)
{
    uint32_t all = 0;
    for (; entity; entity = entity->parent)
        all |= atomic_load_explicit(&entity->listened, memory_order_relaxed);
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
    if (event == BORA_EVENT_DATA && entity->parent->kind == BORA_DCPS_SUBSCRIBER)
        atomic_store_explicit(&entity->parent->data_on_readers, true, memory_order_release);
    bora_notify_waitsets(entity);
    for (struct bora_dcps_entity *ancestor = entity->parent; event == BORA_EVENT_DATA && ancestor;
         ancestor = ancestor->parent)
        bora_notify_waitsets(ancestor);
    post(entity, entity->ops->statuses[event]);
}

void bora_listener_catch_up(struct bora_dcps_entity *entity)
{
    bora_notify_waitsets(entity);
    if (entity->parent)
        post(entity, bora_statuses_of(entity) & ~BORA_DATA_ON_READERS);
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

/* The nearest listener that asks for a status, from the entity's own upwards, or else a blank one.
 * It cannot be replaced until `running->locked[1]` is unlocked. */
static bora_listener choose_listener(struct bora_dcps_entity *entity, uint32_t kind)
{
    if (entity->listener.statuses & kind)
        return entity->listener;
    for (struct bora_dcps_entity *ancestor = entity->parent; ancestor;
         ancestor = ancestor->parent) {
        if (!(atomic_load_explicit(&ancestor->listened, memory_order_relaxed) & kind))
            continue;
        struct bora_slot *locked = lock_listener(bora_slot_of(ancestor->handle));
        if (ancestor->listener.statuses & kind) {
            running->locked[1] = locked;
            return ancestor->listener;
        }
        unlock_listener(locked);
    }
    return (bora_listener){0};
}

static void dispatch_event(struct bora_dcps_entity *entity, enum bora_event event, uint32_t kind,
                           bool to_reader)
{
    bora_listener listener = {0};
    bora_status status;
    if (event == BORA_EVENT_DATA)
        entity->engine->runtime.dispatcher.source = bora_home_of(entity);
    if (event == BORA_EVENT_DATA && !to_reader)
        listener = choose_listener(entity, BORA_DATA_ON_READERS);
    if (listener.callback)
        status = bora_blank_status(entity, BORA_DATA_ON_READERS);
    else if ((listener = choose_listener(entity, kind)).callback)
        status = bora_take_status(entity, event);
    else
        return;
    if (event == BORA_EVENT_DATA)
        bora_reset_data_on_readers(entity);
    call(entity, listener, &status);
}

/* Passes on the first of the posted statuses that has changed, from `event` on. Returns the event
 * to go on from. */
static unsigned dispatch_next(struct bora_dcps_entity *entity, unsigned event, uint32_t *posted,
                              bool to_reader)
{
    uint32_t changed = entity->parent ? (uint32_t)bora_changed_statuses(entity, *posted) : 0;
    uint32_t kind = 0;
    while (event <= BORA_EVENT_DATA && !(kind = entity->ops->statuses[event] & changed))
        event++;
    *posted &= ~kind;
    if (kind)
        dispatch_event(entity, event, kind, to_reader);
    return event + 1;
}

/* The slot may have passed to another entity since this was posted, which does no harm. A listener
 * may delete its entity, so that is pinned afresh for each. */
static void dispatch_statuses(struct bora_slot *slot, uint32_t posted, bool to_reader)
{
    bool open = true;
    for (unsigned event = 0; open && posted && event <= BORA_EVENT_DATA;) {
        struct running call = {.locked = {lock_listener(slot)}, .outer = running};
        if ((open = bora_handle_pin(bora_handle_of(slot), BORA_SLOT_DISABLED) == 0)) {
            call.pinned = slot->entity;
            running = &call;
            event = dispatch_next(call.pinned, event, &posted, to_reader);
            running = call.outer;
        }
        unlock_listener(call.locked[1]);
        if (call.pinned)
            bora_slot_unpin(slot, BORA_PIN);
        unlock_listener(call.locked[0]);
    }
}

static void dispatch(struct bora_task *task, uint32_t posted, struct bora_context *unused)
{
    (void)unused;
    struct bora_slot *slot = BORA_CONTAINER(task, struct bora_slot, listen);
    dispatch_statuses(slot, posted & ~NOTIFY_READER, false);
    if (posted & NOTIFY_READER)
        dispatch_statuses(slot, BORA_DATA_AVAILABLE, true);
}

void bora_listener_notify_reader(bora_reader *reader)
{
    struct bora_slot *slot = bora_slot_of(reader);
    struct bora_dispatcher *dispatcher = &slot->engine->runtime.dispatcher;
    if (bora_handle_of(slot) != reader)
        return;
    if (bora_current_dispatcher == dispatcher)
        dispatch_statuses(slot, BORA_DATA_AVAILABLE, true);
    else
        bora_dispatcher_post(dispatcher, &slot->listen, NOTIFY_READER);
}

void bora_listener_unpin(struct bora_dcps_entity *entity)
{
    for (struct running *call = running; call; call = call->outer) {
        if (call->pinned != entity)
            continue;
        call->pinned = NULL;
        bora_unpin(entity->handle, 0);
    }
}

bool bora_listener_holds_up_deletion(const struct bora_dcps_entity *entity)
{
    for (const struct running *call = running; call; call = call->outer)
        if (call->pinned == entity)
            return bora_is_enabled(entity->handle) < 0;
    return false;
}

void bora_listener_await(struct bora_dcps_entity *factory)
{
    unlock_listener(lock_listener(bora_slot_of(factory->handle)));
}

static uint32_t possible_statuses(const struct bora_dcps_entity *entity)
{
    return bora_statuses_of(entity) | entity->ops->child_statuses;
}

int bora_listener_check(const bora_listener *listener, const struct bora_dcps_entity *entity)
{
    if (!listener)
        return 0;
    if (!listener->statuses != !listener->callback)
        return bora_refuse(-EINVAL, "a listener needs both its statuses and its callback");
    uint32_t possible = possible_statuses(entity);
    if (listener->statuses & ~possible && (listener->statuses != BORA_ALL_STATUSES || !possible))
        return BORA_FAIL(-EINVAL, "this kind of entity has no status %s",
                         bora_status_name(1u << __builtin_ctz(listener->statuses & ~possible)));
    return 0;
}

static void store_listener(struct bora_dcps_entity *entity, const bora_listener *listener)
{
    entity->listener = listener ? *listener : (bora_listener){0};
    entity->listener.statuses &= possible_statuses(entity);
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
    /* A subscriber follows its readers' data from the start, for BORA_DATA_ON_READERS. */
    atomic_init(&entity->statuses->watched,
                entity->listener.statuses || entity->kind == BORA_DCPS_SUBSCRIBER ||
                    (entity->parent && entity->parent->statuses->watched));
    if (entity->kind == BORA_DCPS_READER)
        ((struct bora_dcps_reader *)entity)->in_subscriber =
            entity->parent->kind == BORA_DCPS_SUBSCRIBER;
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
    struct bora_slot *locked = lock_listener(bora_slot_of(handle));
    result = set_listener(handle, listener);
    unlock_listener(locked);
    return result;
}
