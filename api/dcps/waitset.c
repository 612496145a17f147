/* Waitsets and guards. A waitset keeps no state of its conditions: entities ring it, and it looks.
 */
#include "api/dcps/listener.h"
#include "api/dcps/sample.h"

#include <sys/eventfd.h>

struct waitset {
    struct bora_dcps_entity entity;
    bool spin;
    struct bora_statuses statuses;

    struct bora_lock lock; /* guards the rest */
    bora_condition *conditions;
    size_t count;
    size_t capacity;
    bool polled; /* its descriptor has been handed out */
};

static int enlist(struct bora_dcps_entity *entity, bora_engine *engine, void **handle)
{
    bora_control_lock(&engine->runtime.control);
    int result = bora_entity_enlist(entity, engine, NULL);
    bora_control_unlock(&engine->runtime.control);
    if (result < 0) {
        free(entity);
        return result;
    }
    *handle = entity->handle;
    return bora_unpin(*handle, 0);
}

int bora_guard_create(bora_engine *engine, bora_guard **handle)
{
    *handle = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    struct bora_dcps_guard *guard = bora_allocate(sizeof *guard);
    if (!guard)
        return bora_refuse(-ENOMEM, "out of memory");
    guard->entity.kind = BORA_DCPS_GUARD;
    guard->entity.statuses = &guard->statuses;
    void *made = NULL;
    result = enlist(&guard->entity, engine, &made);
    *handle = made;
    return result;
}

int bora_guard_delete(bora_guard *guard)
{
    return bora_entity_delete(guard);
}

int bora_guard_set(bora_guard *handle, bool triggered)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct bora_dcps_guard *guard = bora_entity_of(handle);
    bool before = atomic_exchange_explicit(&guard->triggered, triggered, memory_order_acq_rel);
    if (triggered) {
        bora_signal_raise(&guard->statuses.signal);
        bora_ring_waitsets(&guard->entity);
    }
    return bora_unpin(handle, before);
}

int bora_waitset_create(bora_engine *engine, const bora_waitset_options *options,
                        bora_waitset **handle)
{
    *handle = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0 || (options && (result = bora_check_reserved(options->reserved,
                                                                sizeof options->reserved)) < 0))
        return result;
    struct waitset *waitset = bora_allocate(sizeof *waitset);
    if (!waitset)
        return bora_refuse(-ENOMEM, "out of memory");
    waitset->entity.kind = BORA_DCPS_WAITSET;
    waitset->entity.statuses = &waitset->statuses;
    waitset->spin = options && options->spin;
    void *made = NULL;
    result = enlist(&waitset->entity, engine, &made);
    *handle = made;
    return result;
}

int bora_waitset_delete(bora_waitset *waitset)
{
    return bora_entity_delete(waitset);
}

static bool swap_waitset(struct bora_dcps_entity *entity, struct bora_slot *from,
                         struct bora_slot *to)
{
    for (size_t i = 0; i < BORA_LENGTH(entity->waitsets); i++) {
        struct bora_slot *expected = from;
        if (atomic_compare_exchange_strong_explicit(&entity->waitsets[i], &expected, to,
                                                    memory_order_relaxed, memory_order_relaxed))
            return true;
    }
    return false;
}

static void stop_hearing(struct waitset *waitset, bora_entity *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return;
    swap_waitset(bora_entity_of(handle), bora_slot_of(waitset->entity.handle), NULL);
    bora_unpin(handle, 0);
}

void bora_waitset_end(struct bora_dcps_entity *entity)
{
    struct waitset *waitset = (struct waitset *)entity;
    for (size_t i = 0; i < waitset->count; i++)
        stop_hearing(waitset, waitset->conditions[i].entity);
    free(waitset->conditions);
}

/* The index of an equal condition or, unless `whole`, of one on the same entity; or the count. */
static size_t find(const struct waitset *waitset, const bora_condition *wanted, bool whole)
{
    const bora_condition *at = waitset->conditions;
    size_t i = 0;
    while (i < waitset->count &&
           (at[i].entity != wanted->entity ||
            (whole && (at[i].statuses != wanted->statuses || at[i].states != wanted->states ||
                       at[i].context != wanted->context))))
        i++;
    return i;
}

static void remove_at(struct waitset *waitset, size_t index)
{
    bora_condition *at = &waitset->conditions[index];
    memmove(at, at + 1, (--waitset->count - index) * sizeof *at);
}

static int check_condition(const struct waitset *waitset, const bora_condition *condition,
                           const struct bora_dcps_entity *entity)
{
    if (entity->engine != waitset->entity.engine || entity->kind == BORA_DCPS_WAITSET)
        return bora_refuse(-EINVAL, "a condition cannot be on a waitset, or on another engine");
    if (condition->statuses & ~bora_statuses_of(entity->kind) &&
        (condition->statuses != BORA_ALL_STATUSES || entity->kind == BORA_DCPS_GUARD))
        return bora_refuse(-EINVAL, "this kind of entity has no such status");
    if (condition->states &&
        (entity->kind != BORA_DCPS_READER || ((struct bora_dcps_reader *)entity)->on_sample ||
         condition->states & ~BORA_ANY_STATE))
        return bora_refuse(-EINVAL, "states are bora_state bits, for a reader that holds samples");
    if (!condition->statuses && !condition->states && entity->kind != BORA_DCPS_GUARD)
        return bora_refuse(-EINVAL, "a condition needs statuses or states");
    if (find(waitset, condition, true) < waitset->count)
        return bora_refuse(-EEXIST, "that condition is attached already");
    return 0;
}

static int attach(struct waitset *waitset, const bora_condition *condition)
{
    struct bora_dcps_entity *entity = bora_entity_of(condition->entity);
    int result = check_condition(waitset, condition, entity);
    if (result < 0)
        return result;
    if (waitset->count == waitset->capacity) {
        size_t capacity = 2 * waitset->capacity + 4;
        void *grown = reallocarray(waitset->conditions, capacity, sizeof *condition);
        if (!grown)
            return bora_refuse(-ENOMEM, "out of memory");
        waitset->conditions = grown;
        waitset->capacity = capacity;
    }
    if (find(waitset, condition, false) == waitset->count &&
        !swap_waitset(entity, NULL, bora_slot_of(waitset->entity.handle)))
        return BORA_FAIL(-ENOSPC, "an entity can be in at most %d waitsets",
                         BORA_MAX_WAITSETS_PER_ENTITY);
    if (~bora_complete_states(condition->states) & (BORA_NOT_READ | BORA_NEW))
        atomic_store_explicit(&((struct bora_dcps_reader *)entity)->rings_on_access, true,
                              memory_order_relaxed);
    waitset->conditions[waitset->count++] = *condition;
    return 0;
}

int bora_waitset_attach(bora_waitset *handle, const bora_condition *condition)
{
    int result = bora_pin_to_manage(handle);
    if (result < 0)
        return result;
    if ((result = bora_handle_pin(condition->entity, 0)) < 0)
        return bora_unpin(handle, result);
    struct waitset *waitset = bora_entity_of(handle);
    bora_lock(&waitset->lock);
    result = attach(waitset, condition);
    bora_unlock(&waitset->lock);
    if (result == 0)
        bora_entity_watch(bora_entity_of(condition->entity));
    return bora_unpin(handle, bora_unpin(condition->entity, result));
}

int bora_waitset_detach(bora_waitset *handle, const bora_condition *condition)
{
    int result = bora_pin_to_manage(handle);
    if (result < 0)
        return result;
    struct waitset *waitset = bora_entity_of(handle);
    bora_lock(&waitset->lock);
    size_t index = find(waitset, condition, true);
    if (index == waitset->count) {
        result = bora_refuse(-ENOENT, "that condition is not attached");
    } else {
        remove_at(waitset, index);
        if (find(waitset, condition, false) == waitset->count)
            stop_hearing(waitset, condition->entity);
    }
    bora_unlock(&waitset->lock);
    return bora_unpin(handle, result);
}

/* Positive if it holds, 0 if not, -EIDRM or -EAGAIN. */
static int holds(const bora_condition *condition)
{
    int result = bora_handle_pin(condition->entity, BORA_SLOT_DISABLED);
    if (result < 0)
        return result == -ENOTCONN ? 0 : result;
    struct bora_dcps_entity *entity = bora_entity_of(condition->entity);
    if (entity->kind == BORA_DCPS_GUARD)
        result = atomic_load_explicit(&((struct bora_dcps_guard *)entity)->triggered,
                                      memory_order_acquire);
    else if (condition->statuses)
        result = bora_changed_statuses(entity, condition->statuses);
    if (result == 0 && condition->states)
        result = bora_data_reader_has(
            &((struct bora_dcps_reader *)entity)->core,
            (struct bora_query){.states = bora_complete_states(condition->states)});
    return bora_unpin(condition->entity, result);
}

static int survey(struct waitset *waitset, bora_condition *triggered, size_t capacity)
{
    size_t count = 0;
    int failure = 0;
    for (size_t i = 0; i < waitset->count; i++) {
        int result = holds(&waitset->conditions[i]);
        if (result == -EIDRM)
            remove_at(waitset, i--);
        if (result < 0 && failure != -EIDRM)
            failure = result;
        if (result > 0 && count++ < capacity)
            triggered[count - 1] = waitset->conditions[i];
    }
    return failure ? failure : (int)(capacity ? bora_min(count, capacity) : count);
}

/* The descriptor stays readable for as long as a condition was last seen to hold. */
static int look(struct waitset *waitset, bora_condition *triggered, size_t capacity)
{
    struct bora_slot *slot = bora_slot_of(waitset->entity.handle);
    int result = bora_lock_endpoint(&waitset->lock);
    if (result < 0)
        return result;
    if (waitset->polled) {
        eventfd_read(slot->fd, &(eventfd_t){0});
        if (!atomic_exchange_explicit(&slot->armed, true, memory_order_acq_rel))
            bora_signal_raise(&slot->signal); /* see bora_slot_ring() */
    }
    result = survey(waitset, triggered, capacity);
    if (waitset->polled && result)
        eventfd_write(slot->fd, 1);
    bora_unlock(&waitset->lock);
    return result;
}

int bora_waitset_wait(bora_waitset *handle, bora_condition *triggered, size_t capacity,
                      bora_duration timeout)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct waitset *waitset = bora_entity_of(handle);
    struct bora_wait wait = {.runtime = &waitset->entity.engine->runtime,
                             .signal = &bora_slot_of(handle)->signal,
                             .timeout = timeout,
                             .cancelled = &waitset->statuses.closing,
                             .spin = waitset->spin};
    while ((result = look(waitset, triggered, capacity)) == 0 &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    return bora_unpin(handle, bora_wait_result(result, "no condition held in time"));
}

int bora_waitset_fd(bora_waitset *handle)
{
    int result = bora_pin_to_manage(handle);
    if (result < 0)
        return result;
    struct waitset *waitset = bora_entity_of(handle);
    struct bora_slot *slot = bora_slot_of(handle);
    bora_lock(&waitset->lock);
    if (slot->fd < 0)
        slot->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    result = slot->fd < 0 ? BORA_FAIL(-errno, "cannot make a descriptor: %m") : slot->fd;
    if (result >= 0 && !waitset->polled) {
        waitset->polled = true;
        eventfd_write(slot->fd, 1); /* the first look arms it */
    }
    bora_unlock(&waitset->lock);
    return bora_unpin(handle, result);
}
