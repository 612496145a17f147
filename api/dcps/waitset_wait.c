/* Testing a waitset's conditions, and waiting for one to hold. */
#include "api/dcps/guard.h"
#include "api/dcps/query_condition.h"
#include "api/dcps/sample_info.h"
#include "api/dcps/status.h"
#include "api/dcps/waitset.h"

#include <sys/eventfd.h>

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
    else if (entity->kind == BORA_DCPS_QUERY_CONDITION)
        result = bora_query_condition_test((struct bora_dcps_query_condition *)entity);
    else if (condition->statuses)
        result = bora_changed_statuses(entity, condition->statuses);
    if (result == 0 && condition->states)
        result = bora_data_reader_has(
            &((struct bora_dcps_reader *)entity)->core,
            (struct bora_query){.states = bora_complete_states(condition->states)});
    return bora_unpin(condition->entity, result);
}

struct scan {
    struct bora_dcps_waitset *waitset;
    bora_condition *triggered;
    size_t capacity;
    size_t count;
    int failure;
};

/* Returns whether the entry must be tested again even if no event comes. */
static bool test_entry(struct bora_waitset_entry *entry, void *argument)
{
    struct scan *scan = argument;
    bool again = false;
    for (size_t i = 0; i < entry->count;) {
        int result = holds(&entry->conditions[i]);
        if (result < 0 && scan->failure != -EIDRM)
            scan->failure = result;
        if (result == -EIDRM) {
            bora_waitset_remove(scan->waitset, entry, &entry->conditions[i]);
            continue;
        }
        if (result > 0 && scan->count++ < scan->capacity)
            scan->triggered[scan->count - 1] = entry->conditions[i];
        again |= result != 0;
        i++;
    }
    return again;
}

static int scan(struct bora_dcps_waitset *waitset, bora_condition *triggered, size_t capacity)
{
    struct scan found = {waitset, triggered, capacity};
    if (waitset->entries)
        bora_waitset_entries_scan(waitset->entries, test_entry, &found);
    if (found.failure)
        return found.failure;
    return (int)(capacity ? bora_min(found.count, capacity) : found.count);
}

/* The descriptor stays readable for as long as a condition was last seen to hold. */
static int test_conditions(struct bora_dcps_waitset *waitset, bora_condition *triggered,
                           size_t capacity)
{
    struct bora_slot *slot = bora_slot_of(waitset->entity.handle);
    int result = bora_lock_endpoint(&waitset->lock);
    if (result < 0)
        return result;
    if (waitset->polled) {
        bora_eventfd_clear(slot->fd);
        if (!atomic_exchange_explicit(&slot->armed, true, memory_order_acq_rel))
            bora_signal_raise(&slot->signal); /* see bora_slot_wake_waiters() */
    }
    result = scan(waitset, triggered, capacity);
    if (waitset->polled && result)
        bora_eventfd_set(slot->fd);
    bora_unlock(&waitset->lock);
    return result;
}

int bora_waitset_wait(bora_waitset *handle, bora_condition *triggered, size_t capacity,
                      bora_duration timeout)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct bora_dcps_waitset *waitset = bora_entity_of(handle);
    struct bora_wait wait = {.runtime = &waitset->entity.engine->runtime,
                             .signal = &bora_slot_of(handle)->signal,
                             .timeout = timeout,
                             .cancelled = &waitset->statuses.closing,
                             .spin = waitset->spin,
                             .source =
                                 atomic_load_explicit(&waitset->source, memory_order_relaxed)};
    while ((result = test_conditions(waitset, triggered, capacity)) == 0 &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    bora_wait_end(&wait, result > 0);
    return bora_unpin(handle, bora_wait_result(result, "no condition held in time"));
}

int bora_waitset_fd(bora_waitset *handle)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_waitset *waitset = bora_entity_of(handle);
    struct bora_slot *slot = bora_slot_of(handle);
    bora_lock(&waitset->lock);
    if (slot->fd < 0)
        slot->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    result = slot->fd < 0 ? BORA_FAIL(-errno, "cannot make a descriptor: %m") : slot->fd;
    if (result >= 0 && !waitset->polled) {
        waitset->polled = true;
        bora_eventfd_set(slot->fd); /* the first wait arms it */
    }
    bora_unlock(&waitset->lock);
    return bora_unpin(handle, result);
}
