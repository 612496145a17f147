/* A counted reference to the memory that holds a received datagram or a written sample. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a queue's buffers come back to. A push-only stack that its owner empties in one exchange:
 * a thread that is preempted while pushing holds up nobody, unlike in a multi-producer ring. */
struct bora_buffer_returns {
    alignas(64) _Atomic(struct bora_buffer *) top;
};

/* Owners embed this in their own buffer type, zeroed. Its fields are not for other holders. */
struct bora_buffer {
    _Atomic uint32_t references;
    bool has_external; /* its datagram came with an external buffer */
    bool lent;         /* its owner has let others hold it */
    struct bora_buffer *next;
    struct bora_buffer_returns *home;
};

/* Any thread that already holds a reference. */
static inline void bora_buffer_retain(struct bora_buffer *buffer)
{
    /* Relaxed: the caller's own reference keeps the buffer alive. */
    atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
}

/* Gives up a reference. True for the last, whose holder must return the buffer. */
static inline bool bora_buffer_unref(struct bora_buffer *buffer)
{
    /* The acquires pair with other holders' decrements, so their reads precede reuse. A sole
     * holder races with nobody and skips the locked instruction. */
    return atomic_load_explicit(&buffer->references, memory_order_acquire) == 1 ||
           atomic_fetch_sub_explicit(&buffer->references, 1, memory_order_acq_rel) == 1;
}

/* Returns buffers of one home, linked through `next`. */
static inline void bora_buffer_return(struct bora_buffer *first, struct bora_buffer *last)
{
    struct bora_buffer_returns *home = first->home;
    last->next = atomic_load_explicit(&home->top, memory_order_relaxed);
    /* Hands the buffers to the acquire in bora_buffer_collect(). */
    while (!atomic_compare_exchange_weak_explicit(&home->top, &last->next, first,
                                                  memory_order_release, memory_order_relaxed)) {
    }
}

/* Any thread; lock-free. The bytes must not be touched afterwards. */
static inline void bora_buffer_release(struct bora_buffer *buffer)
{
    if (bora_buffer_unref(buffer))
        bora_buffer_return(buffer, buffer);
}

/* Releases many buffers, with one locked instruction for each run that has the same home. Zeroed at
 * first. */
struct bora_buffer_run {
    struct bora_buffer *first;
    struct bora_buffer *last;
};

static inline void bora_buffer_run_end(struct bora_buffer_run *run)
{
    if (run->first)
        bora_buffer_return(run->first, run->last);
    run->first = NULL;
}

static inline void bora_buffer_run_release(struct bora_buffer_run *run, struct bora_buffer *buffer)
{
    if (!bora_buffer_unref(buffer))
        return;
    if (run->first && run->first->home != buffer->home)
        bora_buffer_run_end(run);
    run->last = run->first ? run->last : buffer;
    buffer->next = run->first;
    run->first = buffer;
}

/* The owner only. Returns every released buffer, linked through `next`. */
static inline struct bora_buffer *bora_buffer_collect(struct bora_buffer_returns *home)
{
    if (!atomic_load_explicit(&home->top, memory_order_relaxed))
        return NULL;
    /* Pairs with the push in bora_buffer_return(). */
    return atomic_exchange_explicit(&home->top, NULL, memory_order_acquire);
}
