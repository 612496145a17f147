/* The UDP ports and groups that a udp: port has been asked for, and their sockets. The requests
 * last while the interface comes, goes and changes; their sockets are made again. Control only. */
#pragma once

#include "pmd/udp/queue.h"

/* Empty when zeroed. */
struct bora_udp_bindings {
    /* Set by the port. */
    const struct bora_port *port; /* whose queues are udp queues */
    struct bora_udp_shared *shared;
    struct bora_udp_options options;
    char reserved_as[128]; /* the spec's name */

    struct bora_interface
        interface; /* that the sockets are for; there are none without an address */
    uint32_t generation;
    struct bora_udp_binding *first;
};

/* An address with no `ip` is a unicast UDP port (-EADDRINUSE), and any other a group. Groups nest.
 */
int bora_udp_bindings_add(struct bora_udp_bindings *bindings, struct bora_address address,
                          struct bora_error *error);
void bora_udp_bindings_remove(struct bora_udp_bindings *bindings, struct bora_address address);

/* Makes the sockets suit the interface. After a failure some are missing; call again. */
int bora_udp_bindings_follow(struct bora_udp_bindings *bindings,
                             const struct bora_interface *interface, uint32_t generation,
                             struct bora_error *error);

/* Once no queue is in use. */
void bora_udp_bindings_destroy(struct bora_udp_bindings *bindings);
