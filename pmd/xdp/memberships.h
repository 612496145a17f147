/* Which multicast groups other programs on this host have joined on an interface. Control only. */
#pragma once

#include "pmd/net/host.h"

#include <stdio.h>

struct bora_memberships {
    FILE *table; /* the kernel's */
    unsigned interface;
    bool complete; /* the last reading found everything, and it all fitted */
    struct bora_set foreign;
};

/* On zeroed memory. */
int bora_memberships_open(struct bora_memberships *memberships, unsigned interface,
                          struct bora_error *error);

/* Accepts zeroed ones. */
void bora_memberships_close(struct bora_memberships *memberships);

/* `own` has a kernel socket for each of its joins, and those do not count. */
void bora_memberships_read(struct bora_memberships *memberships, const struct bora_host *own);

/* As of the last reading. */
static inline bool bora_memberships_may_be_foreign(const struct bora_memberships *memberships,
                                                   uint32_t group)
{
    return !memberships->complete || bora_set_find(&memberships->foreign, group) >= 0;
}
