/* The shm port: rings in shared memory to every other such port on the host. It is its process's
 * alone, so UDP ports never clash with another's, and multicast is a copy to each neighbour. */
#pragma once

#include "pmd/port/spec.h"

int bora_shm_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error);
