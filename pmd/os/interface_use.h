/* Whether the kernel itself relies on an interface, so that a port must leave its traffic alone.
 * These make system calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether it has an address other than IPv6's link-local one, or a bridge, bond, VLAN or macvlan
 * stands on it. True if that cannot be found out. */
bool bora_interface_is_in_use(unsigned index);

/* Whether any interface has this IPv4 address. */
bool bora_kernel_has_address(uint32_t ip);
