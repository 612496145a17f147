/* The pci:, memif: and vdev: ports: a DPDK device under Bora's own UDP/IP stack. */
#pragma once

#include "pmd/port/spec.h"

int bora_ethdev_open(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **opened, struct bora_error *error);
