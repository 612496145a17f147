#include "engine/protocol/liveliness.h"

/* A pulse is up to a millisecond behind, and signs of life may be waiting in the port. */
#define GRACE BORA_MILLISECOND
#define LONGEST_POLL (50 * BORA_MILLISECOND)

static void set_lapsed(struct bora_liveliness_monitor *monitor, bool lapsed,
                       struct bora_context *context)
{
    monitor->doubted = false;
    if (monitor->lapsed != lapsed) {
        monitor->lapsed = lapsed;
        monitor->on_change(monitor, context);
    }
}

static void review(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_liveliness_monitor *monitor =
        BORA_CONTAINER(timer, struct bora_liveliness_monitor, timer);
    uint64_t last = bora_max(monitor->started_at, *monitor->own);
    if (monitor->shared)
        last = bora_max(last, atomic_load_explicit(monitor->shared, memory_order_relaxed));

    uint64_t next = last + monitor->lease;
    if (context->now < next) {
        set_lapsed(monitor, false, context);
    } else if (!monitor->lapsed && !monitor->doubted) {
        monitor->doubted = true;
        next = context->now + GRACE;
    } else {
        set_lapsed(monitor, true, context);
        next = context->now + bora_min(bora_max(monitor->lease / 4, GRACE), LONGEST_POLL);
    }
    bora_timer_set(&context->timers, timer, next);
}

void bora_liveliness_start(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    monitor->timer.fire = review;
    monitor->started_at = context->now;
    if (monitor->lease)
        bora_timer_set(&context->timers, &monitor->timer, context->now + monitor->lease);
}

void bora_liveliness_review(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    review(&monitor->timer, context);
}
