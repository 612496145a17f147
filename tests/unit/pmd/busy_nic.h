/* A NIC under AF_XDP whose transmit queue is stopped, as by PAUSE frames. */
#pragma once

#include "pmd/port/port.h"

/* For a port on the interface "near" that has resolved `to`, where the kernel socket `fd` listens.
 * Sending must return, what was accepted must follow, and nothing may outlive the link. */
void check_busy_nic(struct bora_port *port, struct bora_address to, int fd);
