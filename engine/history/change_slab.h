/* Reference-counted changes of one size, in memory that can go back to the kernel. Readers in this
 * process and in others hold a large one where it lies, even after its writer has gone.
 *
 * The writing thread takes changes, and any thread releases them. Control frees the memory once it
 * has been unused for a while. Each of the two claims the slab for a moment, and skips it if the
 * other has it, so neither waits. No grace period would do, as a reader holds a change at will. */
#pragma once

#include "engine/protocol/change.h"

#define BORA_FIRST_LARGE_CLASS 10 /* the smallest size class that holds a BORA_LARGE_PAYLOAD */

/* From this size on, a loan is held by reference too (BORA_LOANED), if the port can lend it. An
 * ordinary write of this size is more often bound for a network. */
#define BORA_LARGE_LOAN 1024

struct bora_change_slab {
    struct bora_change_memory memory;
    /* An age, or claimed, or vacant. The release in end_claim() pairs with the next claim. */
    _Atomic unsigned state;
    _Atomic(struct bora_buffer *) free; /* relaxed: it may be tested without a claim */
    uint32_t count;
    uint8_t size_class;
    _Atomic(struct bora_change_slab *) next; /* the owner's */
};

/* The writer gives up its reference to a counted change. Any thread. */
static inline void bora_change_release(struct bora_change *change)
{
    change->counted = false;
    bora_buffer_release(bora_change_buffer(change));
}

/* A vacant slab, or NULL. */
struct bora_change_slab *bora_change_slab_create(void);

/* Writing thread. A slab that is vacant stays so until it is filled. */
bool bora_change_slab_is_vacant(const struct bora_change_slab *slab);

/* Writing thread. Gives a vacant slab memory, and takes from it as below. `id` is for its region.
 * NULL if memory is short. */
struct bora_change *bora_change_slab_fill(struct bora_change_slab *slab, unsigned size_class,
                                          uint32_t count, uint32_t id);

/* Writing thread. A large change, or some small ones linked through `next`; or NULL. */
struct bora_change *bora_change_slab_take(struct bora_change_slab *slab);

/* Control, once in each BORA_TRIM_PERIOD_NS. Locked memory stays. So does a slab of large changes
 * that fits in `allowance`, from which its size is then taken. */
void bora_change_slab_age(struct bora_change_slab *slab, size_t *allowance);

/* Releases the writer's references, once no thread uses them and control cannot reach the slab. */
void bora_change_slab_abandon(struct bora_change_slab *slab);

/* After abandoning. Frees the slab, or is false if some reader still holds a change. */
bool bora_change_slab_try_destroy(struct bora_change_slab *slab);

/* Frees it even so. Other processes keep their own mappings. */
void bora_change_slab_destroy(struct bora_change_slab *slab);
