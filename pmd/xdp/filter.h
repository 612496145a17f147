/* The XDP program that picks Bora's datagrams out of an interface's traffic, as control sees it.
 * It is attached through a BPF link, so the kernel removes it however the process ends. */
#pragma once

#include "pmd/os/interface.h"
#include "pmd/port/port.h"
#include "pmd/xdp/filter_maps.h"

struct bora_xdp_filter {
    struct bpf_object *object;
    struct bpf_link *link;
    struct bora_xdp_state *state;
    int targets; /* descriptors of the maps */
    int sockets;
};

/* On zeroed memory. After a failure it must still be closed. */
int bora_xdp_filter_load(struct bora_xdp_filter *filter, struct bora_error *error);

/* -EBUSY if the interface has an XDP program. */
int bora_xdp_filter_check_free(const struct bora_interface *interface, struct bora_error *error);

/* `sockets` are the AF_XDP sockets of the interface's first queues. */
int bora_xdp_filter_attach(struct bora_xdp_filter *filter, const struct bora_interface *interface,
                           const int *sockets, unsigned count, struct bora_error *error);

/* Whether datagrams for an address go to the sockets. If that cannot be had, they come through the
 * kernel. */
void bora_xdp_filter_steer(const struct bora_xdp_filter *filter, struct bora_address to,
                           bool steer);

void bora_xdp_filter_close(struct bora_xdp_filter *filter);
