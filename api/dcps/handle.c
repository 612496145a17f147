#include "api/dcps/handle.h"

#include "engine/base/eventfd.h"
#include "pmd/port/port.h"

#include <errno.h>
#include <unistd.h>

#define SLOTS_PER_CHUNK 31

struct bora_slot_chunk {
    struct bora_slot_chunk *next;
    struct bora_slot slots[SLOTS_PER_CHUNK];
};

static bool add_chunk(struct bora_slots *slots, bora_engine *engine)
{
    struct bora_slot_chunk *chunk = bora_allocate(sizeof *chunk);
    if (!chunk)
        return false;
    chunk->next = slots->chunks;
    slots->chunks = chunk;
    for (struct bora_slot *slot = chunk->slots; slot < chunk->slots + SLOTS_PER_CHUNK; slot++) {
        atomic_init(&slot->word, BORA_SLOT_CLOSED);
        slot->engine = engine;
        slot->fd = -1;
        slot->next_free = slots->free;
        slots->free = slot;
    }
    return true;
}

struct bora_slot *bora_slots_take(struct bora_slots *slots, bora_engine *engine)
{
    if (!slots->free && !add_chunk(slots, engine))
        return NULL;
    struct bora_slot *slot = slots->free;
    slots->free = slot->next_free;
    return slot;
}

void bora_slots_give(struct bora_slots *slots, struct bora_slot *slot)
{
    atomic_store_explicit(&slot->armed, false, memory_order_relaxed);
    /* A slot whose generations have run out is never used again. Stale handles may be pinning it
     * for a moment, so the word can only be added to. */
    uint64_t word = atomic_fetch_add_explicit(&slot->word, BORA_GENERATION, memory_order_relaxed);
    if (word + BORA_GENERATION < BORA_GENERATION)
        return;
    slot->next_free = slots->free;
    slots->free = slot;
}

void bora_slots_destroy(struct bora_slots *slots)
{
    while (slots->chunks) {
        struct bora_slot_chunk *chunk = slots->chunks;
        slots->chunks = chunk->next;
        for (size_t i = 0; i < SLOTS_PER_CHUNK; i++)
            if (chunk->slots[i].fd >= 0)
                close(chunk->slots[i].fd);
        free(chunk);
    }
}

int bora_handle_refuse(const void *handle, uint64_t word)
{
    if (!handle)
        return bora_refuse(-EINVAL, "the handle is NULL");
    if (bora_slot_is_open(word, handle, 0))
        return bora_refuse(-ENOTCONN, "the entity is not enabled: call bora_enable()");
    return bora_wait_result(-EIDRM, NULL);
}

void bora_slot_drain(struct bora_slot *slot, bool loans)
{
    for (;;) {
        uint32_t ticket = bora_signal_prepare(&slot->signal);
        uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
        if (word % (loans ? BORA_SLOT_DISABLED : BORA_LOAN) == 0)
            return;
        bora_signal_sleep(&slot->signal, ticket, BORA_NEVER);
    }
}

void bora_slot_wake_waiters(struct bora_slot *slot)
{
    /* The raise pairs with the one after arming: either this sees `armed`, or the waitset sees what
     * came before. The acquire covers `fd`. */
    bora_signal_raise(&slot->signal);
    if (atomic_load_explicit(&slot->armed, memory_order_relaxed) &&
        atomic_exchange_explicit(&slot->armed, false, memory_order_acq_rel))
        bora_eventfd_set(slot->fd);
}
