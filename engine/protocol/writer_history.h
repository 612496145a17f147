/* What a writer keeps for repair and for late joiners. It belongs to one agent, and needs no memory
 * of its own: every link is inside a change. */
#pragma once

#include "engine/base/list.h"
#include "engine/wire/submessage.h"

/* A written sample. The links are for whichever list holds it: see instance_changes.h. */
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
        uint32_t place_in_set; /* with BORA_IN_SET; from 0 */
    };
    uint8_t payload[];
};

_Static_assert(offsetof(struct bora_change, payload) % 8 == 4,
               "what follows the encapsulation header must be 8-byte aligned");

static inline struct bora_data bora_change_data(const struct bora_change *change)
{
    return (struct bora_data){.sequence = change->sequence,
                              .payload = change->payload,
                              .size = change->size,
                              .traits = change->traits,
                              .key_hash = change->instance.key,
                              .write_time = change->write_time,
                              .coherent_set = change->sequence - change->place_in_set};
}

/* Enough for a key with BORA_HAS_FLAT_KEY, whose flat form may have more padding. */
#define BORA_BOTH_KEY_FORMS(key_size) (3 * (key_size) + 4)

/* Adds the flat form after a change's key, if the type has one and `capacity` allows. */
static inline void bora_change_add_flat_key(struct bora_change *change, size_t capacity,
                                            size_t (*flatten)(const void *key, size_t size,
                                                              void *flat, size_t capacity))
{
    if (!flatten || capacity < change->size + 4)
        return;
    uint8_t *end = change->payload + change->size;
    size_t room = capacity - change->size - 4;
    size_t size = flatten(change->payload, change->size, end + 4, room);
    if (size && size <= room) {
        bora_store32(end, (uint32_t)size);
        change->traits |= BORA_HAS_FLAT_KEY;
    }
}

/* A change's share of the window: roughly its bytes on the wire. */
static inline uint64_t bora_change_weight(size_t payload_size)
{
    return payload_size + 36;
}

/* Remembers a place deep inside a long history, for one reader. Zeroed is unused. */
struct bora_history_cursor {
    struct bora_link link;
    struct bora_change *change;
};

struct bora_writer_history {
    uint32_t depth;         /* per instance; 0 keeps all */
    bool durable;           /* keep what has been acknowledged, for late joiners */
    uint32_t durable_depth; /* if not 0, only so many of each instance; needs a depth */
    struct bora_change *oldest;
    struct bora_change *newest;
    struct bora_change *unsettled; /* the first that some reader may still need */
    struct bora_trie instances;
    struct bora_link cursors;

    /* For the owner to collect. */
    uint64_t settled_weight; /* a running total */
    struct bora_change *released;
    struct bora_change *last_released;
    uint64_t released_count; /* a running total */
};

void bora_writer_history_init(struct bora_writer_history *history, uint32_t depth, bool durable,
                              uint64_t seed);

static inline void bora_writer_history_append(struct bora_writer_history *history,
                                              struct bora_change *change)
{
    change->next = change->instance_next = NULL;
    change->previous = history->newest;
    *(history->newest ? &history->newest->next : &history->oldest) = change;
    history->newest = change;
    if (!history->unsettled)
        history->unsettled = change;
}

/* Applies the depth to changes from `first` on, once they have all been transmitted. Those up to
 * `acknowledged` are about to be settled. */
void bora_writer_history_keep_last(struct bora_writer_history *history, struct bora_change *first,
                                   uint64_t acknowledged);

/* No reader needs changes up to `acknowledged` any more. False if it must be called again. */
bool bora_writer_history_settle(struct bora_writer_history *history, uint64_t acknowledged);

/* Releases a bounded number of the oldest changes that are stamped before `timestamp`, up to
 * `sent`. What ends an instance or a set stays until it is settled. */
void bora_writer_history_expire(struct bora_writer_history *history, bora_wall_time timestamp,
                                uint64_t sent);

/* The first change at or after `sequence`, or NULL. */
struct bora_change *bora_writer_history_seek(struct bora_writer_history *history,
                                             struct bora_history_cursor *cursor, uint64_t sequence);

void bora_history_cursor_clear(struct bora_history_cursor *cursor);
