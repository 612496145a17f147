/* The lock that application threads share on one endpoint. It inherits priority, so a low-priority
 * holder cannot hold up a control loop. It is the kernel's PI futex used directly: pthread's takes
 * over a hundred instructions when nobody contends. Zeroed is unlocked. */
#pragma once

#include "engine/base/util.h"

#include <stdatomic.h>

struct bora_lock {
    _Atomic uint32_t word; /* the holder's thread id, with the kernel's flag for waiters */
};

extern _Thread_local uint32_t bora_known_thread_id;
uint32_t bora_learn_thread_id(void);
void bora_lock_wait(struct bora_lock *lock);
void bora_lock_hand_over(struct bora_lock *lock);

/* The acquire pairs with the release in bora_unlock(). */
static inline bool bora_try_lock(struct bora_lock *lock)
{
    uint32_t id = bora_likely(bora_known_thread_id) ? bora_known_thread_id : bora_learn_thread_id();
    return atomic_compare_exchange_strong_explicit(&lock->word, &(uint32_t){0}, id,
                                                   memory_order_acquire, memory_order_relaxed);
}

static inline void bora_lock(struct bora_lock *lock)
{
    if (bora_unlikely(!bora_try_lock(lock)))
        bora_lock_wait(lock);
}

static inline void bora_unlock(struct bora_lock *lock)
{
    uint32_t id = bora_known_thread_id;
    if (bora_unlikely(!atomic_compare_exchange_strong_explicit(
            &lock->word, &id, 0, memory_order_release, memory_order_relaxed)))
        bora_lock_hand_over(lock);
}
