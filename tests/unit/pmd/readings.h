/* A port's counters. */
#pragma once

#include "pmd/port/port.h"

/* Over all queues. */
static inline uint64_t port_count(const struct bora_port *port, enum bora_port_counter counter)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < port->queue_count; i++)
        count += bora_queue_counter(port->queues[i], counter);
    return count;
}
