#include "api/dcps/guard.h"

#include "api/dcps/listener.h"

static const struct bora_entity_ops guard_ops = {
    .kind = BORA_DCPS_GUARD,
    .size = sizeof(struct bora_dcps_guard),
    .statuses_offset = offsetof(struct bora_dcps_guard, statuses),
};

int bora_guard_create(bora_engine *engine, bora_guard **handle)
{
    return bora_entity_create(&(struct bora_entity_request){&guard_ops, engine}, handle);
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
