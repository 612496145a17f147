/* The changes that a writer keeps for repair and for late joiners. A change is settled once no
 * matched reader needs it. The history belongs to one agent, and never allocates. */
#pragma once

#include "engine/base/list.h"
#include "engine/protocol/change.h"

/* Remembers a place deep inside a long history, for one reader. Zeroed is unused. */
struct bora_history_cursor {
    struct bora_link link;
    struct bora_change *change;
};

struct bora_writer_history {
    uint32_t depth;         /* per instance; 0 keeps all */
    bool durable;           /* keep what has been acknowledged, for late joiners */
    bool depth_in_changes;  /* each may lower the depth for its instance */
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
    change->instance_next = NULL;
    bora_change_append(&history->oldest, &history->newest, change);
    if (!history->unsettled)
        history->unsettled = change;
}

/* Evicts beyond the depth (writer_keep_last.h), once the changes from `first` on have all been
 * sent. Those up to `acknowledged` are about to be settled. */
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
