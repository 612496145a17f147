/* What a public handle is: the address of a slot, with the slot's generation in its top bits. Slots
 * last as long as their engine, so a call can find out safely that its entity has been deleted.
 *
 * A call pins the slot while it runs, and so does each loan. Deleting closes the slot and then
 * waits for the pins to go. Pinning never waits. Any thread, unless marked. */
#pragma once

#include "api/dcps/error.h"
#include "engine/base/mailbox.h"
#include "engine/base/signal.h"
#include "engine/runtime/lock.h"

#include <bora/type.h>

#define BORA_PIN UINT64_C(1)
#define BORA_LOAN (UINT64_C(1) << 16)
#define BORA_SLOT_DISABLED (UINT64_C(1) << 46)
#define BORA_SLOT_CLOSED (UINT64_C(1) << 47)
#define BORA_GENERATION (UINT64_C(1) << 48)

_Static_assert(sizeof(void *) == 8, "a handle's generation needs the unused bits of an address");

struct bora_slot {
    /* The generation, two flags, and counts of loans and pins. Pins are taken with acquire and
     * given up with release, which pair with opening and with waiting for them to go. */
    alignas(BORA_CACHE_LINE) _Atomic uint64_t word;
    struct bora_dcps_entity *entity;
    _Atomic(const bora_type *) type; /* an endpoint's type; relaxed, and read without a pin */
    bora_engine *engine;             /* constant */
    struct bora_signal signal;       /* wakes the deleting thread, or a waitset's waiters */

    /* These outlive the entity, so that nobody need know whether it still exists. */
    _Atomic bool armed; /* the waitset's next notification must write to `fd` */
    int fd;             /* an eventfd, or -1; set before `armed` first is */
    struct bora_task listen;
    /* Held while its listener runs or is replaced. It comes before any pin or other lock, and only
     * the dispatcher holds more than one. */
    struct bora_lock listening;

    struct bora_slot *next_free;
};

/* An engine's slots. Guarded by control's lock. Zeroed is empty. */
struct bora_slots {
    struct bora_slot_chunk *chunks;
    struct bora_slot *free;
};

/* Returns a free slot, which is closed. NULL if memory is short. */
struct bora_slot *bora_slots_take(struct bora_slots *slots, bora_engine *engine);

/* Frees a slot that is closed and has no pins. Its old handles stay invalid. */
void bora_slots_give(struct bora_slots *slots, struct bora_slot *slot);

void bora_slots_destroy(struct bora_slots *slots);

static inline struct bora_slot *bora_slot_of(const void *handle)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the tag has to come off
    return (struct bora_slot *)((uintptr_t)handle % BORA_GENERATION);
}

/* The handle of the entity that has the slot now. */
static inline void *bora_handle_of(struct bora_slot *slot)
{
    uint64_t word = atomic_load_explicit(&slot->word, memory_order_relaxed);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)((uintptr_t)slot | (word & -BORA_GENERATION));
}

static inline bool bora_slot_is_open(uint64_t word, const void *handle, uint64_t unless)
{
    return (word & (-BORA_GENERATION | BORA_SLOT_CLOSED | unless)) ==
           ((uintptr_t)handle & -BORA_GENERATION);
}

/* Gives up pins or loans. A negative count of loans turns the pin into them. */
static inline void bora_slot_unpin(struct bora_slot *slot, uint64_t count)
{
    if (bora_unlikely(atomic_fetch_sub_explicit(&slot->word, count, memory_order_release) &
                      BORA_SLOT_CLOSED))
        bora_signal_raise(&slot->signal);
}

/* Sets bora_last_error(), and returns -EINVAL, -EIDRM or -ENOTCONN. */
int bora_handle_refuse(const void *handle, uint64_t word) __attribute__((cold));

/* Pins the slot, or fails as bora_handle_refuse() does. If `unless` is BORA_SLOT_DISABLED and not
 * 0, an entity that is not enabled is refused too. */
static inline int bora_handle_pin(const void *handle, uint64_t unless)
{
    if (bora_unlikely(!handle))
        return bora_handle_refuse(handle, 0);
    struct bora_slot *slot = bora_slot_of(handle);
    uint64_t word = atomic_fetch_add_explicit(&slot->word, BORA_PIN, memory_order_acquire);
    if (bora_likely(bora_slot_is_open(word, handle, unless)))
        return 0;
    bora_slot_unpin(slot, BORA_PIN);
    return bora_handle_refuse(handle, word);
}

/* Pins for a call that may lock or allocate, so it also fails with -EDEADLK in an inline callback.
 */
static inline int bora_pin_outside_callback(const void *handle)
{
    int result = bora_refuse_in_callback();
    return result < 0 ? result : bora_handle_pin(handle, 0);
}

/* The same for a call that also needs the entity to be enabled. */
static inline int bora_pin_enabled_outside_callback(const void *handle)
{
    int result = bora_refuse_in_callback();
    return result < 0 ? result : bora_handle_pin(handle, BORA_SLOT_DISABLED);
}

/* Returns `result`, so that a call can end with it. */
static inline int bora_unpin(const void *handle, int result)
{
    bora_slot_unpin(bora_slot_of(handle), BORA_PIN);
    return result;
}

static inline bool bora_slot_has_loans(struct bora_slot *slot)
{
    return atomic_load_explicit(&slot->word, memory_order_relaxed) % BORA_SLOT_DISABLED >=
           BORA_LOAN;
}

static inline void bora_slot_clear(struct bora_slot *slot, uint64_t flags)
{
    atomic_fetch_and_explicit(&slot->word, ~flags, memory_order_release);
}

/* False if another thread has closed it. */
static inline bool bora_slot_close(struct bora_slot *slot)
{
    return !(atomic_fetch_or_explicit(&slot->word, BORA_SLOT_CLOSED, memory_order_acq_rel) &
             BORA_SLOT_CLOSED);
}

/* For a closed slot: sleeps until no call is using it and, if `loans` is set, no loan is out. */
void bora_slot_drain(struct bora_slot *slot, bool loans);

/* Wakes whoever waits on the slot's waitset, or on its descriptor. */
void bora_slot_wake_waiters(struct bora_slot *slot);
