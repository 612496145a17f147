/* The udp: port: kernel sockets on one interface. It starts no EAL. */
#pragma once

#include "pmd/spec.h"

int bora_udp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error);
