/* Changes of one size that are counted buffers, in memory that can go back to the kernel. Readers
 * in this process and in others hold a large one where it lies, even after its writer has gone.
 *
 * The writing thread takes changes, and any thread releases them. Control frees the memory once it
 * has been unused for a while. Each of the two claims the slab for a moment, and passes it by if
 * the other has it, so neither waits. */
#pragma once

#include "engine/protocol/writer_history.h"
#include "pmd/port/region.h"

/* From this size on a payload is held by reference, since a copy would cost more. */
#define BORA_LARGE_PAYLOAD 3072
#define BORA_FIRST_LARGE_CLASS 10 /* the smallest that such a payload can have */

/* A loan is from this size on, where the port can lend: it is given a large buffer, and the trait
 * BORA_LOANED. An ordinary write of this size is more often bound for a network. */
#define BORA_LARGE_LOAN 1024

struct bora_change_slab {
    struct bora_region region;
    /* An age, or claimed, or vacant. Ending a claim releases what follows to the next claim. */
    _Atomic unsigned state;
    _Atomic(struct bora_buffer *) free; /* relaxed: a glance needs no claim */
    /* How many more buffers others may hold; relaxed. It is only limited in a reserved slab. */
    _Atomic int64_t lendable;
    uint32_t count;
    uint8_t size_class;
    bool reserved;
    _Atomic(struct bora_change_slab *) next; /* the owner's */
};

/* The buffer's count lies just before a counted change. */
static inline struct bora_buffer *bora_change_buffer(const struct bora_change *change)
{
    return (struct bora_buffer *)change - 1;
}

static inline bool bora_change_is_large(const struct bora_change *change)
{
    return change->counted &&
           (change->size >= BORA_LARGE_PAYLOAD || (change->traits & BORA_LOANED));
}

/* The worker. The buffer of a change that readers may hold, or NULL if they must have a copy. */
struct bora_buffer *bora_change_lend(const struct bora_change *change);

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

/* Releases all that the writer has, once no thread uses that and control cannot reach the slab. */
void bora_change_slab_abandon(struct bora_change_slab *slab);

/* After that. Frees the slab, unless some reader still holds a change. */
bool bora_change_slab_try_destroy(struct bora_change_slab *slab);

/* Frees it regardless. Other processes can go on reading. */
void bora_change_slab_destroy(struct bora_change_slab *slab);
