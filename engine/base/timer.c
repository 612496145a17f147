#include "engine/base/timer.h"

static void place(struct bora_timer **link, struct bora_timer *timer)
{
    *link = timer;
    if (timer)
        timer->link = link;
}

/* Joins two heaps. The result's `sibling` and `link` are the caller's to set. */
static struct bora_timer *meld(struct bora_timer *a, struct bora_timer *b)
{
    if (!a || !b)
        return a ? a : b;
    struct bora_timer *parent = bora_before(b->at, a->at) ? b : a;
    struct bora_timer *child = parent == a ? b : a;
    place(&child->sibling, parent->child);
    place(&parent->child, child);
    return parent;
}

/* Pairs siblings left to right, then joins the pairs right to left. */
static struct bora_timer *meld_siblings(struct bora_timer *timer)
{
    struct bora_timer *pairs = NULL;
    while (timer) {
        struct bora_timer *second = timer->sibling;
        struct bora_timer *rest = second ? second->sibling : NULL;
        struct bora_timer *pair = meld(timer, second);
        pair->sibling = pairs;
        pairs = pair;
        timer = rest;
    }
    struct bora_timer *heap = NULL;
    while (pairs) {
        struct bora_timer *rest = pairs->sibling;
        heap = meld(heap, pairs);
        pairs = rest;
    }
    return heap;
}

static void add_heap(struct bora_timers *timers, struct bora_timer *heap)
{
    place(&timers->first, meld(timers->first, heap));
    if (timers->first)
        timers->first->sibling = NULL;
}

void bora_timer_cancel(struct bora_timers *timers, struct bora_timer *timer)
{
    if (!bora_timer_armed(timer))
        return;
    place(timer->link, timer->sibling);
    add_heap(timers, meld_siblings(timer->child));
    timer->child = timer->sibling = NULL;
    timer->link = NULL;
}

void bora_timer_set(struct bora_timers *timers, struct bora_timer *timer, bora_time at)
{
    bora_timer_cancel(timers, timer);
    if (bora_is_never(at))
        return;
    timer->at = at;
    add_heap(timers, timer);
}
