/* The xdp: port: a udp: port with a short cut. The kernel stays the IPv4 host. It keeps the UDP
 * ports exclusive, joins the groups, answers ARP and reassembles, and whatever can safely go past
 * it takes AF_XDP instead. */
#pragma once

#include "pmd/port/spec.h"
#include "pmd/xdp/config.h"

/* It exists only if config.h does not define BORA_XDP_LEFT_OUT, which is a message of why not. */
int bora_xdp_open(const struct bora_spec *spec, const struct bora_port_config *config,
                  struct bora_port **opened, struct bora_error *error);
