#include "pmd/dpdk/interrupt.h"

#include <rte_ethdev.h>
#include <sys/eventfd.h>

#define RENEW_NS \
    (16 * BORA_MICROSECOND) /* half of the interval that i40e keeps between interrupts */

void bora_interrupt_reset(struct bora_interrupt *interrupt, const struct bora_device *device)
{
    bool renewed =
        device->offloads.rx_interrupts && device->quirks->interrupts == BORA_INTERRUPT_RENEWED;
    *interrupt = (struct bora_interrupt){.renew_at = renewed ? BORA_TIME_ZERO : BORA_NEVER};
}

/* Whether it has fired. The descriptor is then no longer readable. */
static bool take_event(const struct bora_device *device, uint16_t queue)
{
    if (device->quirks->interrupts == BORA_INTERRUPT_DRIVER_READS)
        return rte_eth_dev_rx_intr_disable(device->id, queue) == 0;
    eventfd_t events;
    return eventfd_read(device->queues[queue].interrupt_fd, &events) == 0;
}

bool bora_interrupt_arm(struct bora_interrupt *interrupt, const struct bora_device *device,
                        uint16_t queue)
{
    /* Most NICs turn it off when it fires. */
    bool fired = take_event(device, queue);
    if (interrupt->armed && !fired)
        return interrupt->drained;
    bool enabled = rte_eth_dev_rx_intr_enable(device->id, queue) == 0;
    interrupt->proven = enabled && (interrupt->proven || fired);
    interrupt->armed = true;
    interrupt->drained = false;
    return false;
}

void bora_interrupt_disarm(struct bora_interrupt *interrupt, const struct bora_device *device,
                           uint16_t queue)
{
    /* Any other kind is left to turn itself off. */
    if (device->quirks->interrupts == BORA_INTERRUPT_PLAIN)
        rte_eth_dev_rx_intr_disable(device->id, queue);
    interrupt->armed = false;
}

void bora_interrupt_renew(struct bora_interrupt *interrupt, const struct bora_device *device,
                          uint16_t queue, bora_time now)
{
    rte_eth_dev_rx_intr_enable(device->id, queue);
    interrupt->renew_at = bora_after(now, RENEW_NS);
}
