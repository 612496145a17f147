/* Follows the interface that a port's spec names, by the kernel's netlink events. Control only. */
#pragma once

#include "pmd/os/interface.h"

struct bora_interface_watch {
    /* Set by the owner; `interface` is zero at first. */
    char name[IF_NAMESIZE];
    sa_family_t family; /* if AF_UNSPEC, it becomes AF_INET with the first IPv4 address */

    struct bora_interface interface;
    /* Goes up when the interface goes or another takes its place, even with the same index. What
     * was bound to it or joined on it is then void. */
    uint32_t generation;
    bool stale; /* the last look at the interface failed, or there has been none */
    struct mnl_socket *events;
};

/* After a failure it must still be closed. */
int bora_interface_watch_open(struct bora_interface_watch *watch, struct bora_error *error);
void bora_interface_watch_close(struct bora_interface_watch *watch);

/* Polls readable when there is something to update. */
int bora_interface_watch_fd(const struct bora_interface_watch *watch);

/* Returns 1 if the interface may have changed, 0 if not, or a negative errno; then call again. */
int bora_interface_watch_update(struct bora_interface_watch *watch, struct bora_error *error);
