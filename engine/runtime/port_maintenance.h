/* Calls the port's maintain(), and tells discovery, pacing and the log what became of its links and
 * neighbours. Control only. */
#pragma once

#include "engine/discovery/discovery.h"

struct bora_port_maintenance {
    int fd;              /* for the control thread to poll, or -1 */
    bool fd_is_readable; /* that thread sets it */

    struct bora_discovery *discovery;
    struct bora_link_clock *clock;
    struct bora_port_watcher watcher;
    struct bora_timer timer;
    uint32_t link_ups[BORA_MAX_MEMBERS];
    bool link_up[BORA_MAX_MEMBERS];
};

/* Once discovery is initialised. The struct must not move afterwards. */
void bora_port_maintenance_start(struct bora_port_maintenance *maintenance,
                                 struct bora_discovery *discovery, struct bora_link_clock *clock);

/* At the start of a step, so that a new neighbour is greeted before anything else is sent. */
void bora_port_maintenance_step(struct bora_port_maintenance *maintenance);
