/* ICMP echo (RFC 792), so that ping finds the port. For queue 0. */
#pragma once

#include "pmd/net/backlog.h"
#include "pmd/net/packet.h"

/* Answers a whole echo request. Returns the counter that describes the packet. */
enum bora_port_counter bora_icmp_input(const struct bora_host *host, struct bora_backlog *backlog,
                                       const struct bora_packet *packet);
