/* The UDP ports and groups that a guest wants, and which of them its present owner has granted.
 * The guest makes one request after another until the two agree. So nothing needs an owner to be
 * there, and a new one is told everything. It does no I/O. Control only. */
#pragma once

#include "pmd/share/protocol.h"

struct bora_guest_binding {
    struct bora_guest_binding *next;
    struct bora_address address; /* with an `ip` of 0 for a unicast UDP port */
    int reservation;             /* a descriptor that is closed when it is withdrawn, or -1 */
    bool wanted;
    bool granted;
    int refusal; /* a negative errno, or 0 */
};

/* Empty when zeroed. */
struct bora_guest_bindings {
    struct bora_guest_binding *all;
    struct bora_guest_binding *asked; /* the one whose answer is awaited, or NULL */
    unsigned port_count;              /* of those that are wanted, like the next */
    unsigned group_count;
};

/* NULL if out of memory. One that no owner would grant is refused at once. A wanted binding stays
 * valid until it is withdrawn. */
struct bora_guest_binding *bora_guest_bindings_want(struct bora_guest_bindings *bindings,
                                                    struct bora_address address);
void bora_guest_bindings_withdraw(struct bora_guest_bindings *bindings,
                                  struct bora_address address);

/* True if `request` should now be sent. */
bool bora_guest_bindings_next(struct bora_guest_bindings *bindings,
                              struct bora_share_request *request);
void bora_guest_bindings_answer(struct bora_guest_bindings *bindings, int result);

/* A wanted binding that has been refused, or NULL. */
const struct bora_guest_binding *
bora_guest_bindings_refused(const struct bora_guest_bindings *bindings);

/* Makes the refused bindings be requested again. */
void bora_guest_bindings_retry(struct bora_guest_bindings *bindings);

/* The owner has gone. */
void bora_guest_bindings_reset(struct bora_guest_bindings *bindings);

void bora_guest_bindings_destroy(struct bora_guest_bindings *bindings);
