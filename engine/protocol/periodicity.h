/* Whether a writer's samples come at a steady period, as a control loop's do. The writer and its
 * readers judge that from the same source timestamps, so they agree without any message.
 *
 * While they do, each reader expects the next sample and asks if it is late. The writer then needs
 * no heartbeat to learn of a loss, so a cycle costs one frame and no acknowledgement. */
#pragma once

#include "engine/base/util.h"

/* A faster stream has few heartbeats anyway, and a slower one would learn of a loss too late. */
#define BORA_SHORTEST_PERIOD (200 * BORA_MICROSECOND)
#define BORA_LONGEST_PERIOD (25 * BORA_MILLISECOND)

/* Zeroed is not steady. */
struct bora_periodicity {
    bora_wall_time timestamp; /* of the last sample */
    uint32_t period;          /* between the last two; 0 if that is out of range */
    bool steady;              /* the period before was about the same */
};

static inline uint32_t bora_periodicity_slack(const struct bora_periodicity *periodicity)
{
    return periodicity->period / 4;
}

static inline bool bora_periodicity_allows(const struct bora_periodicity *periodicity,
                                           bora_duration interval)
{
    bora_duration slack = bora_periodicity_slack(periodicity);
    return (uint64_t)(interval - periodicity->period + slack) <= (uint64_t)(2 * slack);
}

/* For each sample in turn. Returns `steady`. */
static inline bool bora_periodicity_note(struct bora_periodicity *periodicity,
                                         bora_wall_time timestamp)
{
    bora_duration interval = bora_elapsed(periodicity->timestamp, timestamp);
    bool in_range = interval >= BORA_SHORTEST_PERIOD && interval <= BORA_LONGEST_PERIOD;
    periodicity->steady = in_range && bora_periodicity_allows(periodicity, interval);
    periodicity->period = in_range ? (uint32_t)interval : 0;
    periodicity->timestamp = timestamp;
    return periodicity->steady;
}
