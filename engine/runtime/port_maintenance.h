/* Control's care of the port: runs its upkeep, and tells discovery, pacing and the log what became
 * of its links and neighbours. */
#pragma once

#include "engine/discovery/entities.h"

struct bora_port_maintenance {
    int fd;          /* for the control thread to poll, or -1 */
    bool called_for; /* that thread's own note that `fd` was readable */

    struct bora_discovery *discovery;
    struct bora_link_clock *clock;
    struct bora_port_watcher watcher;
    struct bora_timer timer;
    uint32_t link_ups[BORA_MAX_MEMBERS];
    bool link_up[BORA_MAX_MEMBERS];
};

/* Once discovery is initialised. The upkeep must not move afterwards. */
void bora_port_maintenance_start(struct bora_port_maintenance *upkeep,
                                 struct bora_discovery *discovery, struct bora_link_clock *clock);

/* At the start of a step, so that a new neighbour is greeted before anything else is sent. */
void bora_port_maintenance_step(struct bora_port_maintenance *upkeep);
