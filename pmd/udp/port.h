/* The udp: port: kernel sockets on one interface, which it follows. It starts no EAL. */
#pragma once

#include "pmd/os/interface_watch.h"
#include "pmd/port/spec.h"

int bora_udp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error);

/* The interface of a udp: port, as of its last maintain(). */
const struct bora_interface_watch *bora_udp_watch(const struct bora_port *port);
