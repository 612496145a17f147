#include "engine/protocol/liveliness.h"

/* A participant's times lag by up to a millisecond, and signs of life may be waiting in the
 * port. */
#define GRACE BORA_MILLISECOND
#define LONGEST_POLL (50 * BORA_MILLISECOND)

static void set_lapsed(struct bora_liveliness_monitor *monitor, bool lapsed,
                       struct bora_context *context)
{
    monitor->in_grace = false;
    if (monitor->lapsed != lapsed) {
        monitor->lapsed = lapsed;
        monitor->on_change(monitor, context);
    }
}

static void review(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_liveliness_monitor *monitor =
        BORA_CONTAINER(timer, struct bora_liveliness_monitor, timer);
    bora_time last = bora_later(monitor->started_at, *monitor->own);
    if (monitor->shared)
        last = bora_later(last, atomic_load_explicit(monitor->shared, memory_order_relaxed));

    bora_time next = bora_after(last, monitor->lease);
    if (bora_before(context->now, next)) {
        set_lapsed(monitor, false, context);
    } else if (!monitor->lapsed && !monitor->in_grace) {
        monitor->in_grace = true;
        next = bora_after(context->now, GRACE);
    } else {
        set_lapsed(monitor, true, context);
        next = bora_after(context->now,
                          bora_shorter(bora_longer(monitor->lease / 4, GRACE), LONGEST_POLL));
    }
    bora_timer_set(&context->timers, timer, next);
}

void bora_liveliness_start(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    monitor->timer.fire = review;
    monitor->started_at = context->now;
    if (monitor->lease)
        bora_timer_set(&context->timers, &monitor->timer, bora_after(context->now, monitor->lease));
}

void bora_liveliness_review(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    review(&monitor->timer, context);
}
