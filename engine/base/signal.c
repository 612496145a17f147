#include "engine/base/signal.h"

#include "engine/base/eventfd.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What the kernel's headers have only from 5.16 on. The number is the same on every machine. */
#define FUTEX_WAITV_CALL 449
#define FUTEX_OF_32_BITS 2
struct futex_entry {
    uint64_t value, address;
    uint32_t flags, reserved;
};

static uint32_t set_flag(struct bora_signal *signal, uint32_t sleeper)
{
    return atomic_fetch_or_explicit(&signal->word, sleeper, memory_order_acq_rel) | sleeper;
}

void bora_signal_sleep(struct bora_signal *signal, uint32_t ticket, bora_time deadline)
{
    uint32_t word = set_flag(signal, BORA_SIGNAL_FUTEX);
    struct timespec until = bora_timespec(deadline.ns);
    if ((word | BORA_SIGNAL_SLEEPERS) == ticket)
        syscall(SYS_futex, &signal->word, FUTEX_WAIT_BITSET_PRIVATE, word,
                bora_is_never(deadline) ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

bool bora_signal_add_leader(struct bora_signal *signal, uint32_t ticket, int leader_fd)
{
    atomic_store_explicit(&signal->leader_fd, leader_fd, memory_order_relaxed);
    return (set_flag(signal, BORA_SIGNAL_LEADER) | BORA_SIGNAL_SLEEPERS) == ticket;
}

void bora_signal_remove_leader(struct bora_signal *signal)
{
    atomic_fetch_and_explicit(&signal->word, ~(uint32_t)BORA_SIGNAL_LEADER, memory_order_relaxed);
}

bool bora_kernel_has_futex_waitv(void)
{
    return syscall(FUTEX_WAITV_CALL, NULL, 0, 0, NULL, 0) < 0 && errno == EINVAL;
}

bool bora_signal_sleep_on_futexes(struct bora_signal *signal, uint32_t ticket,
                                  const struct bora_futexes *futexes, bora_time deadline)
{
    atomic_store_explicit(&signal->leader_fd, -1, memory_order_relaxed);
    uint32_t word = set_flag(signal, BORA_SIGNAL_LEADER);
    struct futex_entry entries[1 + BORA_MAX_FUTEXES];
    entries[0] =
        (struct futex_entry){word, (uintptr_t)&signal->word, FUTEX_OF_32_BITS | FUTEX_PRIVATE_FLAG};
    for (unsigned i = 0; i < futexes->count; i++)
        entries[1 + i] = (struct futex_entry){0, (uintptr_t)futexes->words[i], FUTEX_OF_32_BITS};
    struct timespec until = bora_timespec(deadline.ns);
    bool has_input = (word | BORA_SIGNAL_SLEEPERS) == ticket &&
                     syscall(FUTEX_WAITV_CALL, entries, 1 + futexes->count, 0,
                             bora_is_never(deadline) ? NULL : &until, CLOCK_MONOTONIC) > 0;
    bora_signal_remove_leader(signal);
    return has_input;
}

/* Only the leader clears its own flag, so that no raise relies on an earlier one whose thread may
 * have been preempted. */
void bora_signal_wake(struct bora_signal *signal, uint32_t sleepers)
{
    int fd = atomic_load_explicit(&signal->leader_fd, memory_order_relaxed);
    if (sleepers & BORA_SIGNAL_LEADER && fd >= 0) {
        bora_eventfd_set(fd);
        if (!(sleepers & BORA_SIGNAL_FUTEX))
            return;
    }
    /* The count moves on as the flag is cleared. So a thread that set the flag after the raise, and
     * is not asleep yet, cannot fall asleep unannounced. Relaxed: the raise did the ordering. */
    uint32_t word = atomic_load_explicit(&signal->word, memory_order_relaxed);
    while ((word & BORA_SIGNAL_FUTEX) &&
           !atomic_compare_exchange_weak_explicit(&signal->word, &word,
                                                  word - BORA_SIGNAL_FUTEX + BORA_SIGNAL_RAISE,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
    syscall(SYS_futex, &signal->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
