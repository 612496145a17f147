#include "pmd/dpdk/interrupt.h"

#include <rte_ethdev.h>
#include <sys/eventfd.h>

bool bora_interrupt_arm(struct bora_interrupt *interrupt, const struct bora_device *device,
                        uint16_t queue)
{
    /* Most NICs turn it off when it fires. */
    eventfd_t events;
    bool fired = eventfd_read(device->queues[queue].fd, &events) == 0;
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
    rte_eth_dev_rx_intr_disable(device->id, queue);
    interrupt->armed = false;
}
