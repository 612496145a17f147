/* Things that expire a fixed period after they were last renewed. They are listed oldest first, so
 * renewing is O(1) and one timer serves them all. It belongs to one agent. */
#pragma once

#include "engine/protocol/context.h"

/* Zeroed is in no list. bora_unlink() takes it out of one. */
struct bora_age {
    struct bora_link link;
    bora_time since;
};

struct bora_aging {
    bora_duration period; /* 0: nothing expires */
    struct bora_link ages;
    bora_time floor; /* no age counts from before this */
    struct bora_timer timer;
    /* Called once `age` is out of the list. It may renew that age, or any other. */
    void (*expire)(struct bora_aging *aging, struct bora_age *age, struct bora_context *context);
};

void bora_aging_init(struct bora_aging *aging, bora_duration period,
                     void (*expire)(struct bora_aging *, struct bora_age *, struct bora_context *));

static inline void bora_aging_renew(struct bora_aging *aging, struct bora_age *age,
                                    struct bora_context *context)
{
    bora_unlink(&age->link);
    bora_list_append(&aging->ages, &age->link);
    age->since = context->now;
    if (aging->period && !bora_timer_armed(&aging->timer))
        bora_timer_set(&context->timers, &aging->timer, bora_after(context->now, aging->period));
}

/* If there was no period before, ages count from now. 0 also stops the timer. */
void bora_aging_set_period(struct bora_aging *aging, bora_duration period,
                           struct bora_context *context);
