#include "engine/base/signal.h"

#include "engine/base/clock.h"
#include "pmd/port.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void bora_signal_sleep(struct bora_signal *signal, uint32_t ticket, uint64_t deadline)
{
    struct timespec until = bora_timespec(deadline);
    syscall(SYS_futex, &signal->word, FUTEX_WAIT_BITSET_PRIVATE, ticket,
            deadline == BORA_NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

void bora_signal_wake(struct bora_signal *signal)
{
    /* Adding 1 clears the flag and moves the count on, so that no earlier ticket can come back when
     * another waiter sets the flag again. Relaxed: the add in bora_signal_raise() did the ordering.
     */
    uint32_t word = atomic_load_explicit(&signal->word, memory_order_relaxed);
    while ((word & 1) &&
           !atomic_compare_exchange_weak_explicit(&signal->word, &word, word + 1,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
    syscall(SYS_futex, &signal->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
