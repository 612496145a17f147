/* A peer's type, gathered from type lookup replies. It keeps the type objects, since a model of
 * them would be far larger.
 *
 * Objects are not checked against their hashes, since some stacks do not resend the very bytes that
 * they hashed. So what one peer says must never be used for another's endpoints. One thread. */
#pragma once

#include "api/types/xtypes/identifier.h"

#define BORA_MAX_LEARNT_BYTES (1u << 20)
#define BORA_MAX_LEARNING_ROUNDS 128 /* replies that add something */

struct bora_learnt_type {
    bora_type_library library;
    const bora_type_id *root; /* NULL until every object has arrived */
    char failure[256];        /* why the rest will never arrive, or empty */

    /* Minimal and complete. An id is zeroed when its objects turn out to be of no use. */
    bora_type_id ids[2];
    bora_type_id *wanted[2]; /* sorted */
    size_t wanted_count[2];
    bool takes_minimal; /* accept minimal objects even though complete ones were announced */
    size_t size;
    unsigned rounds;

    /* The last verdict with it as the reader's type, and as the writer's. */
    struct {
        bora_type_id other;
        unsigned rules;
        bool assignable;
        char why[512];
    } verdicts[2];
};

/* NULL if memory is short. With information that cannot be parsed, it has failed at once. */
struct bora_learnt_type *bora_learnt_create(const uint8_t *information, size_t size);
void bora_learnt_destroy(struct bora_learnt_type *learnt);

static inline bool bora_learnt_takes(const struct bora_learnt_type *learnt, bool complete)
{
    return complete || learnt->takes_minimal || !learnt->ids[1].equivalence;
}

/* Takes what it wants from a reply, until it has its root or has failed. True if there was any. */
bool bora_learnt_add(struct bora_learnt_type *learnt, const uint8_t *reply, size_t size);

/* Roughly the memory that it holds. */
size_t bora_learnt_size(const struct bora_learnt_type *learnt);
