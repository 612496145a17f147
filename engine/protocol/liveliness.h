/* Whether a writer is alive (DDS 1.4, 2.2.3.11), as its reader or the writer itself sees it. A sign
 * of life only stores the time, and a timer looks at that when the lease would run out. */
#pragma once

#include "engine/protocol/context.h"

enum bora_liveliness_kind {
    BORA_LIVES_AUTOMATICALLY,
    BORA_LIVES_BY_PARTICIPANT,
    BORA_LIVES_BY_TOPIC,
};

/* A participant's last signs of life. Any thread; relaxed, since they publish nothing else. */
struct bora_liveliness_times {
    _Atomic bora_time heard_at;    /* anything at all */
    _Atomic bora_time asserted_at; /* a write, or a manual assertion */
};

/* It belongs to one agent. */
struct bora_liveliness_monitor {
    /* Set by the owner. */
    bora_duration lease;             /* 0: for ever */
    const bora_time *own;            /* when the writer last wrote or asserted */
    const _Atomic bora_time *shared; /* from bora_liveliness_time_for(), or NULL */
    void (*on_change)(struct bora_liveliness_monitor *monitor, struct bora_context *context);

    bool lapsed;
    bool in_grace;
    bora_time started_at;
    struct bora_timer timer;
};

/* Which of a participant's times keeps a writer of this kind alive, or NULL. */
static inline const _Atomic bora_time *
bora_liveliness_time_for(const struct bora_liveliness_times *liveliness_times, uint32_t kind)
{
    if (kind == BORA_LIVES_BY_TOPIC)
        return NULL;
    return kind == BORA_LIVES_AUTOMATICALLY ? &liveliness_times->heard_at
                                            : &liveliness_times->asserted_at;
}

/* The writer counts as alive for one lease from now. */
void bora_liveliness_start(struct bora_liveliness_monitor *monitor, struct bora_context *context);

/* Looks at once, for a writer that has lapsed and may since have given a sign of life. */
void bora_liveliness_review(struct bora_liveliness_monitor *monitor, struct bora_context *context);

static inline void bora_liveliness_stop(struct bora_liveliness_monitor *monitor,
                                        struct bora_context *context)
{
    bora_timer_cancel(&context->timers, &monitor->timer);
}
