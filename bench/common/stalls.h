/* How often the host takes the CPU from a thread that only spins. No tail can be shorter. */
#pragma once

#include <jansson.h>

/* Spins on this thread for a quarter of a second, and adds to `report`: host_stalls_per_s, of over
 * 10 us; host_stalled_percent, of the time; and host_stall_max_us. */
void bora_report_stalls(json_t *report);
