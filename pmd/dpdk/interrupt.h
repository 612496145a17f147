/* A NIC queue's receive interrupt, which is on only while its worker sleeps. For that queue's
 * thread, while the device is running. A frame that came before it was turned on raises none, so it
 * takes two tries to sleep: one turns it on, and the next succeeds if a poll in between has left
 * the ring empty. */
#pragma once

#include "pmd/dpdk/device.h"

struct bora_interrupt {
    bool armed;
    bool drained;       /* since it was armed */
    bool proven;        /* it has fired. Some drivers accept the request, and then never do. */
    bora_time renew_at; /* or BORA_NEVER */
};

/* After each start of the device, whether or not it has interrupts. */
void bora_interrupt_reset(struct bora_interrupt *interrupt, const struct bora_device *device);

/* Whether the worker may now sleep on the queue's descriptor. If not, it must poll first. */
bool bora_interrupt_arm(struct bora_interrupt *interrupt, const struct bora_device *device,
                        uint16_t queue);

void bora_interrupt_disarm(struct bora_interrupt *interrupt, const struct bora_device *device,
                           uint16_t queue);
void bora_interrupt_renew(struct bora_interrupt *interrupt, const struct bora_device *device,
                          uint16_t queue, bora_time now);

/* After each poll of the ring. */
static inline void bora_interrupt_note_poll(struct bora_interrupt *interrupt,
                                            const struct bora_device *device, uint16_t queue,
                                            unsigned frames, bora_time now)
{
    interrupt->drained = !frames;
    if (frames && interrupt->armed)
        bora_interrupt_disarm(interrupt, device, queue);
    if (unlikely(!frames && bora_reached(now, interrupt->renew_at)))
        bora_interrupt_renew(interrupt, device, queue, now);
}
