/* Private buffers that datagrams are copied to out of shared memory, so that nothing looks at their
 * bytes while the sender can still change them. One thread takes them. */
#pragma once

#include "pmd/port/pool.h"
#include "pmd/shm/ring.h"

#include <string.h>

#define BORA_RX_POOL_SMALL_SIZE 2304 /* a robot's 2 KB state with its RTPS headers */
#define BORA_RX_POOL_SMALL_COUNT 512
#define BORA_RX_POOL_LARGE_COUNT 96

struct bora_rx_pools {
    struct bora_pool small;
    struct bora_pool large;
};

/* On zeroed memory. After -ENOMEM it must still be destroyed. */
static inline int bora_rx_pools_init(struct bora_rx_pools *rx_pools)
{
    int result = bora_pool_init_partly(&rx_pools->small, BORA_RX_POOL_SMALL_COUNT,
                                       BORA_RX_POOL_SMALL_SIZE, BORA_BURST, 3 * BORA_BURST);
    return result < 0 ? result
                      : bora_pool_init_lazy(&rx_pools->large, BORA_RX_POOL_LARGE_COUNT,
                                            BORA_RING_MAX_DATAGRAM, BORA_BURST);
}

/* Also accepts a zeroed one. */
static inline void bora_rx_pools_destroy(struct bora_rx_pools *rx_pools)
{
    bora_pool_destroy(&rx_pools->small);
    bora_pool_destroy(&rx_pools->large);
}

/* Moves the datagram's bytes to a buffer. False, and counted, if every buffer is held. */
static inline bool bora_datagram_copy_to_pool(struct bora_pool *pool,
                                              struct bora_datagram *datagram,
                                              bora_counter *counters)
{
    if (!(datagram->buffer = bora_pool_take(pool))) {
        bora_counter_add(&counters[BORA_PORT_RX_NO_BUFFER], 1);
        return false;
    }
    datagram->data = memcpy(bora_pool_bytes(datagram->buffer), datagram->data, datagram->size);
    datagram->supply = bora_pool_supply(pool);
    return true;
}

static inline bool bora_rx_pools_copy(struct bora_rx_pools *rx_pools,
                                      struct bora_datagram *datagram, bora_counter *counters)
{
    return bora_datagram_copy_to_pool(datagram->size > BORA_RX_POOL_SMALL_SIZE ? &rx_pools->large
                                                                               : &rx_pools->small,
                                      datagram, counters);
}
