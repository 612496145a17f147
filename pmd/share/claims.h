/* The UDP ports and groups that a guest wants, and which of them its present owner has granted.
 * The guest makes one request after another until the two agree. So nothing needs an owner to be
 * there, and a new one is told everything. It does no I/O. Control only. */
#pragma once

#include "pmd/share/protocol.h"

struct bora_claim {
    struct bora_claim *next;
    struct bora_address address; /* with an `ip` of 0 for a unicast UDP port */
    int reservation;             /* a descriptor that is closed when it is withdrawn, or -1 */
    bool wanted;
    bool granted;
    int refusal; /* a negative errno, or 0 */
};

/* Empty when zeroed. */
struct bora_claims {
    struct bora_claim *all;
    struct bora_claim *asked; /* the one whose answer is awaited, or NULL */
    unsigned port_count;      /* of those that are wanted, like the next */
    unsigned group_count;
};

/* NULL if out of memory. One that no owner would grant is refused at once. A wanted claim stays
 * valid until it is withdrawn. */
struct bora_claim *bora_claims_want(struct bora_claims *claims, struct bora_address address);
void bora_claims_withdraw(struct bora_claims *claims, struct bora_address address);

/* True if `request` should now be sent. */
bool bora_claims_next(struct bora_claims *claims, struct bora_share_request *request);
void bora_claims_answer(struct bora_claims *claims, int result);

/* A wanted claim that has been refused, or NULL. */
const struct bora_claim *bora_claims_refused(const struct bora_claims *claims);

/* Has the refused ones asked for again. */
void bora_claims_retry(struct bora_claims *claims);

/* The owner has gone. */
void bora_claims_reset(struct bora_claims *claims);

void bora_claims_destroy(struct bora_claims *claims);
