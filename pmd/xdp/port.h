/* The xdp: port: a udp: port with an AF_XDP fast path. The kernel stays the IPv4 host. It keeps the
 * UDP ports exclusive, joins the groups, answers ARP and reassembles, and whatever can safely go
 * past it takes AF_XDP instead. */
#pragma once

#include "pmd/port/spec.h"
#include "pmd/xdp/config.h"

/* If config.h defines BORA_XDP_LEFT_OUT, it only fails with that message. */
int bora_xdp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error);
