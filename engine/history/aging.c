#include "engine/history/aging.h"

#define EXPIRIES_PER_STEP 256

static bora_time first_expiry(const struct bora_aging *aging)
{
    const struct bora_age *oldest = BORA_LIST_FIRST(&aging->ages, struct bora_age, link);
    return oldest && aging->period
               ? bora_after(bora_later(oldest->since, aging->floor), aging->period)
               : BORA_NEVER;
}

static void on_timer(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_aging *aging = BORA_CONTAINER(timer, struct bora_aging, timer);
    for (int i = 0; i < EXPIRIES_PER_STEP && bora_reached(context->now, first_expiry(aging)); i++) {
        struct bora_age *oldest = BORA_CONTAINER(aging->ages.next, struct bora_age, link);
        bora_unlink(&oldest->link);
        aging->expire(aging, oldest, context);
    }
    bora_timer_set(&context->timers, timer,
                   bora_later(first_expiry(aging), bora_after(context->now, 1)));
}

void bora_aging_init(struct bora_aging *aging, bora_duration period,
                     void (*expire)(struct bora_aging *, struct bora_age *, struct bora_context *))
{
    *aging = (struct bora_aging){.period = period, .timer.fire = on_timer, .expire = expire};
    bora_list_init(&aging->ages);
}

void bora_aging_set_period(struct bora_aging *aging, bora_duration period,
                           struct bora_context *context)
{
    if (!aging->period)
        aging->floor = context->now;
    aging->period = period;
    bora_timer_set(&context->timers, &aging->timer, first_expiry(aging));
}
