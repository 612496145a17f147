/* An instance in a reader (DDS 1.4, 2.2.2.5.1). The worker makes and frees it. The consumer, the
 * thread that reads or takes, learns of it from the history's entries: values and state changes.
 *
 * It lives while a writer is registered or an entry refers to it. When the last writer goes, the
 * worker sends a final entry. The consumer gives that back once it has no further use for the
 * instance, and the worker then frees the instance, unless something new has come for it. */
#pragma once

#include "engine/base/treap.h"
#include "engine/history/aging.h"
#include "engine/protocol/sample.h"

/* A sample's traits as an entry, above those of the wire. */
enum {
    BORA_ENTRY_STATE_CHANGE = 0x100, /* it has no value, and takes up no depth */
    BORA_ENTRY_HIDDEN = 0x200,       /* a state change that the application is not shown */
    BORA_ENTRY_FINAL = 0x400,        /* a state change after which no writer is left */
    BORA_ENTRY_COUNTED = 0x4000000,  /* against the resource limits */
    BORA_ENTRY_READ = 0x1000,
};

/* Sample, view and instance states, as bits. */
enum {
    BORA_STATE_READ = 0x01,
    BORA_STATE_NOT_READ = 0x02,
    BORA_STATE_NEW = 0x04,
    BORA_STATE_NOT_NEW = 0x08,
    BORA_STATE_ALIVE = 0x10,
    BORA_STATE_DISPOSED = 0x20,
    BORA_STATE_NO_WRITERS = 0x40,
};
#define BORA_SAMPLE_STATES (BORA_STATE_READ | BORA_STATE_NOT_READ)
#define BORA_VIEW_STATES (BORA_STATE_NEW | BORA_STATE_NOT_NEW)
#define BORA_INSTANCE_STATES (BORA_STATE_ALIVE | BORA_STATE_DISPOSED | BORA_STATE_NO_WRITERS)

/* A `life` holds an instance state, the no_writers_generation_count and the
 * disposed_generation_count in one word. It is 0 until the instance has had a value or a
 * dispose. */
#define BORA_NO_WRITERS_GENERATION (UINT64_C(1) << 8)
#define BORA_DISPOSED_GENERATION (UINT64_C(1) << 36)

static inline uint32_t bora_life_state(uint64_t life)
{
    return life & BORA_INSTANCE_STATES;
}

static inline uint64_t bora_life_with_state(uint64_t life, uint32_t state)
{
    return life - bora_life_state(life) + state;
}

static inline uint32_t bora_life_disposed_count(uint64_t life)
{
    return (uint32_t)(life / BORA_DISPOSED_GENERATION);
}

static inline uint32_t bora_life_no_writers_count(uint64_t life)
{
    return (uint32_t)(life % BORA_DISPOSED_GENERATION / BORA_NO_WRITERS_GENERATION);
}

/* The sum of the two generation counts, plus 1. */
static inline uint32_t bora_life_generation(uint64_t life)
{
    return bora_life_disposed_count(life) + bora_life_no_writers_count(life) + 1;
}

/* Says that a writer has registered an instance. The worker's. */
struct bora_registration {
    struct bora_matched_writer *writer;
    struct bora_instance *instance;
    struct bora_registration *next; /* of the instance */
    struct bora_link link;          /* of the writer */
    bora_time heard_at;
    const struct bora_sample *ends_with; /* the entry that unregisters, unless more has followed */
};

/* Followed in its block by a bora_instance_ring under keep last, and then by its key. */
struct bora_instance {
    /* The worker's. */
    struct bora_trie_node node;
    struct bora_registration *registrations;
    struct bora_registration *last_writer; /* of the newest value, while it stays registered */
    uint64_t newest;                       /* the arrival number of the last entry, or 0 */
    uint32_t references;                   /* entries not yet reclaimed */
    uint32_t samples;                      /* those of them that are counted */
    struct bora_age age;          /* towards its deadline while alive, and then its purge */
    struct bora_age watchdog_age; /* towards the watchdog */
    struct bora_age withheld_age; /* of `withheld` */
    struct bora_sample *withheld; /* the newest value, if the time-based filter stopped it */
    struct bora_registration *withheld_by;
    bora_time entered_at;       /* when the time-based filter last passed a value, or 0 */
    bora_wall_time source_time; /* the latest, and whose it was */
    struct bora_key source_guid;
    struct bora_vendor_hash *vendor_hashes;

    /* The worker stores the atomics before it sends the entry that they concern, which publishes
     * them. The consumer may see them early without harm. The rest is constant. */
    alignas(BORA_CACHE_LINE) uint64_t handle;
    const uint8_t *key;
    uint32_t key_size;
    uint32_t block_size;
    _Atomic uint64_t life;
    _Atomic uint64_t orphaned_until; /* values up to this arrival number have lost their writer */
    _Atomic uint64_t purged_until;
    _Atomic bool adopted; /* its newest value came from a durability service, and then its writer */

    /* The consumer's. */
    alignas(BORA_CACHE_LINE) struct bora_link cached; /* its entries, oldest first */
    struct bora_link *unread;                         /* all before it have been read */
    struct bora_sample *final_entry;
    struct bora_sample *last_pick; /* in the selection under way */
    uint64_t picked_life;
    uint32_t picks;
    uint32_t picked_states;
    uint32_t values;
    uint32_t seen_generation; /* with an inline callback, the worker's */
    struct bora_link link;    /* among those that the consumer knows */
    struct bora_instance *next_unfinished;
    struct bora_trie_node by_key;
    struct bora_treap_node by_handle;
    struct bora_treap_node occupied;
    struct bora_treap *ranking; /* that `by_write_time` is in, or NULL */
    struct bora_treap_node by_write_time;
    /* For read_condition.h. The first two have a bit for each condition. */
    uint64_t accepted_by;  /* it has accepted a value */
    uint64_t revisited_by; /* it has passed an entry that may yet match */
    uint64_t noted_states; /* the life and view state when they last changed */
};

static inline uint64_t bora_instance_life(const struct bora_instance *instance)
{
    return atomic_load_explicit(&instance->life, memory_order_relaxed);
}

static inline bool bora_has_expired(const struct bora_sample *entry, bora_time now)
{
    return bora_unlikely(bora_is_set(entry->expires_at)) && bora_reached(now, entry->expires_at);
}

/* Its view state and instance state. */
static inline uint32_t bora_instance_states(const struct bora_instance *instance, uint64_t life)
{
    return bora_life_state(life) |
           (instance->seen_generation == bora_life_generation(life) ? BORA_STATE_NOT_NEW
                                                                    : BORA_STATE_NEW);
}
