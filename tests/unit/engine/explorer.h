/* Runs a few threads of real code under every interleaving of their atomic operations. Include this
 * before the code under test, whose atomics then become scheduling points.
 *
 * It explores sequentially consistent runs; weaker orderings are left to the stress tests. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define EXPLORER_THREADS 4

struct exploration {
    void (*reset)(void);
    void (*threads[EXPLORER_THREADS])(void);
    bool (*holds)(void); /* once every thread has ended or is blocked */

    size_t runs;
    size_t violations;

    /* For code with too many interleavings: unless it is 0, only the runs are made in which a
     * thread that could go on is switched from at most this often. */
    unsigned most_preemptions;
};

/* Stops at the first violation. */
void explore(struct exploration *exploration);

void explorer_yield(void);

/* Blocks the calling thread until the flag is set. */
void explorer_await(const bool *flag);

#undef atomic_load_explicit
#undef atomic_store_explicit
#undef atomic_exchange_explicit
#undef atomic_fetch_add_explicit
#undef atomic_fetch_or_explicit
#undef atomic_fetch_and_explicit
#undef atomic_compare_exchange_strong_explicit
#undef atomic_compare_exchange_weak_explicit

// NOLINTBEGIN(bugprone-macro-parentheses): `update` is a statement
#define EXPLORED(object, update)               \
    ({                                         \
        __typeof__(object) at_ = (object);     \
        explorer_yield();                      \
        __typeof__((void)0, *at_) old_ = *at_; \
        update;                                \
        old_;                                  \
    })
// NOLINTEND(bugprone-macro-parentheses)

#define atomic_load_explicit(object, order) EXPLORED(object, (void)0)
#define atomic_store_explicit(object, value, order) (void)EXPLORED(object, *at_ = (value))
#define atomic_exchange_explicit(object, value, order) EXPLORED(object, *at_ = (value))
#define atomic_fetch_add_explicit(object, value, order) EXPLORED(object, *at_ = old_ + (value))
#define atomic_fetch_or_explicit(object, bits, order) EXPLORED(object, *at_ = old_ | (bits))
#define atomic_fetch_and_explicit(object, bits, order) EXPLORED(object, *at_ = old_ & (bits))
#define atomic_compare_exchange_strong_explicit(object, expected, desired, success, failure)     \
    ({                                                                                           \
        __typeof__(*(expected)) wanted_ = *(expected);                                           \
        *(expected) = EXPLORED(object, if (!memcmp(&old_, &wanted_, sizeof(__typeof__(old_)))) * \
                                           (object) = (desired));                                \
        !memcmp(expected, &wanted_, sizeof(__typeof__(wanted_)));                                \
    })
#define atomic_compare_exchange_weak_explicit atomic_compare_exchange_strong_explicit
