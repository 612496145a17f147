/* A written sample: the CacheChange of RTPS 2.5, 8.2.3. The writing thread fills one in, and then
 * it belongs to the writer's agent. history/change_pool.h provides the memory. */
#pragma once

#include "engine/wire/encoding.h"
#include "engine/wire/submessage.h"
#include "pmd/port/region.h"

/* From this size on a payload is held by reference, since a copy would cost more. */
#define BORA_LARGE_PAYLOAD 3072

/* The links are for whichever list holds it: see writer_keep_last.h. */
struct bora_change {
    struct bora_change *next;
    struct bora_change *previous;
    struct bora_change *instance_next;
    uint32_t instance_count;
    uint32_t skipped;               /* on an overflow list: sequence numbers left out before it */
    struct bora_trie_node instance; /* its key is the key hash */

    union {
        uint64_t handle; /* of its instance, until the agent has it */
        uint64_t sequence;
    };
    bora_wall_time timestamp;
    bora_steady_time write_time; /* on the steady clock */
    uint32_t size;               /* a multiple of 4 */
    uint16_t traits;
    uint8_t size_class;
    bool counted; /* it is a counted buffer, and the writer has a reference: see change_slab.h */
    union {
        uint32_t capacity;     /* of a loan */
        uint32_t depth;        /* for its instance, if the history has `depth_in_changes` */
        uint32_t place_in_set; /* with BORA_IN_SET or BORA_ENDS_SET; from 0 */
    };
    uint8_t payload[];
};

_Static_assert(offsetof(struct bora_change, payload) % 8 == 4,
               "what follows the encapsulation header must be 8-byte aligned");

/* Where in `payload` a change keeps its identities, if it has any: after all but its group
 * information. */
static inline size_t bora_change_identities_offset(const struct bora_change *change)
{
    if (!(change->traits & BORA_HAS_FLAT_KEY))
        return change->size;
    return (size_t)change->size + 4 + bora_load32(change->payload + change->size, true);
}

static inline size_t bora_change_group_offset(const struct bora_change *change)
{
    return bora_change_identities_offset(change) + bora_identities_room(change->traits);
}

static inline struct bora_group_info bora_change_group_info(const struct bora_change *change)
{
    struct bora_group_info info;
    memcpy(&info, change->payload + bora_change_group_offset(change), sizeof info);
    return info;
}

/* For a change that is otherwise complete, and has the room. */
static inline void bora_change_set_group_info(struct bora_change *change,
                                              const struct bora_group_info *info)
{
    memcpy(change->payload + bora_change_group_offset(change), info, sizeof *info);
    change->traits |= BORA_IN_GROUP;
}

static inline struct bora_data bora_change_data(const struct bora_change *change)
{
    struct bora_data data = {.sequence = change->sequence,
                             .payload = change->payload,
                             .size = change->size,
                             .traits = change->traits,
                             .key_hash = change->instance.key,
                             .write_time = change->write_time,
                             .coherent_set = change->sequence - change->place_in_set};
    if (bora_unlikely(change->traits & BORA_HAS_IDENTITIES))
        data.identities =
            bora_identities_at(change->payload + bora_change_identities_offset(change));
    if (bora_unlikely(change->traits & BORA_IN_GROUP))
        data.group = bora_change_group_info(change);
    return data;
}

/* Enough for a key with BORA_HAS_FLAT_KEY, whose flat form may have more padding. */
#define BORA_BOTH_KEY_FORMS(key_size) (3 * (key_size) + 4)

/* Adds the flat form after a change's key, if the type has one and `capacity` allows. */
static inline void bora_change_add_flat_key(struct bora_change *change, size_t capacity,
                                            struct bora_key_flattener flattener)
{
    if (!flattener.flatten || capacity < change->size + 4)
        return;
    uint8_t *end = change->payload + change->size;
    size_t room = capacity - change->size - 4;
    size_t size = flattener.flatten(flattener.type, change->payload, change->size, end + 4, room);
    if (size && size <= room) {
        bora_store32(end, (uint32_t)size);
        change->traits |= BORA_HAS_FLAT_KEY;
    }
}

/* A change's weight is what it counts for in the writer's window: about its bytes on the wire. */
static inline uint64_t bora_change_weight(size_t payload_size)
{
    return payload_size + 36;
}

/* Adds a change to the end of the list that runs from `*oldest` to `*newest`. */
static inline void bora_change_append(struct bora_change **oldest, struct bora_change **newest,
                                      struct bora_change *change)
{
    change->next = NULL;
    change->previous = *newest;
    *(*newest ? &(*newest)->next : oldest) = change;
    *newest = change;
}

/* The memory that counted changes lie in. */
struct bora_change_memory {
    struct bora_region region;
    bool reserved;            /* it was allocated for resource limits, and cannot grow */
    _Atomic int64_t lendable; /* if so, how many more changes readers may hold; relaxed */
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
static inline struct bora_buffer *bora_change_lend(const struct bora_change *change)
{
    if (!bora_change_is_large(change))
        return NULL;
    struct bora_buffer *buffer = bora_change_buffer(change);
    struct bora_change_memory *memory = (struct bora_change_memory *)bora_region_of(buffer);
    if (memory->reserved && !buffer->lent) {
        if (atomic_load_explicit(&memory->lendable, memory_order_relaxed) <= 0)
            return NULL;
        atomic_fetch_sub_explicit(&memory->lendable, 1, memory_order_relaxed);
        buffer->lent = true;
    }
    return buffer;
}
