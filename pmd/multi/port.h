/* Several ports as one, for specs joined with '+'. UDP ports and groups are taken on all of them.
 * An address says which member a datagram came by or is to leave by; the caller chooses among them.
 */
#pragma once

#include "pmd/port/port.h"

/* Takes over the members, even if it fails. They have equally many queues. `costly` has a bit for
 * each that takes a system call to poll, and has no timed work. */
int bora_multi_open(struct bora_port *const *members, unsigned count, unsigned costly,
                    struct bora_port **opened, struct bora_error *error);
