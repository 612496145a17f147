/* Guards: conditions that the application sets. */
#include "api/dcps/listener.h"
#include "api/dcps/waitset.h"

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
    if ((result = bora_enlist_in_engine(&guard->entity, engine)) < 0)
        return result;
    return bora_unpin(*handle = guard->entity.handle, 0);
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
        bora_notify_waitsets(&guard->entity);
    }
    return bora_unpin(handle, before);
}
