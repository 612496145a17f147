/* The policies of a reader that depend on time: DEADLINE, TIME_BASED_FILTER, READER_DATA_LIFECYCLE
 * and the watchdog. For the reader's worker. admission.h has the calls that set and stop them. */
#pragma once

#include "engine/history/aging.h"

/* The policies that can change while a reader lives. In nanoseconds; 0 is off. */
struct bora_reader_timing {
    bora_duration deadline;
    bora_duration separation;
    bora_duration purge_disposed;
    bora_duration purge_no_writers;
};

struct bora_reader_timers {
    bora_duration separation; /* the time-based filter's; 0 is off */
    struct bora_aging deadlines;
    struct bora_aging watchdog;
    struct bora_aging time_filter; /* of the values that the filter withholds */
    struct bora_aging disposed;    /* these two purge instances that are not alive */
    struct bora_aging no_writers;
    struct bora_age idle; /* what the watchdog times while no instance is alive */
    uint64_t alive_instances;
    bora_time heard_at;       /* kept only for the watchdog */
    struct bora_timer expiry; /* has the consumer of a full history remove what has expired */
};
