/* A received submessage with all that is known of it, so that it can be acted on elsewhere or
 * later: by its topic's home worker, by control, or once there is memory for it. */
#pragma once

#include "engine/wire/parse.h"
#include "pmd/port/port.h"

struct bora_arrival {
    struct bora_envelope envelope;
    struct bora_address from;
    struct bora_address to;
    bora_time time;
    /* In a worker's ring this is a reference. In control's it is NULL, and the bytes follow. */
    struct bora_buffer *buffer;
    const uint8_t *bytes;
    uint32_t size;
    enum bora_supply supply;
};

static inline bool bora_arrival_is_for(const struct bora_arrival *arrival,
                                       const struct bora_prefix *participant)
{
    return bora_envelope_is_for(&arrival->envelope, participant);
}
