/* The writers of one publisher, which begin and end coherent sets together (DDS 1.4, 2.2.2.4.1.10).
 * With GROUP presentation they also share a sequence of numbers. For writing threads.
 *
 * A write takes only its own writer's lock. Beginning and ending take the group's lock and then
 * every writer's, so each write falls clearly inside the set or outside it. */
#pragma once

#include "engine/protocol/group_sequence.h"
#include "engine/runtime/lock.h"

#include "engine/base/list.h"

struct bora_data_writer;

struct bora_writer_group {
    bool is_numbered; /* constant */
    struct bora_lock lock;
    struct bora_link writers;
    size_t count;
    uint32_t *entities; /* room for `count` ids and one more, so that leaving cannot fail */
    uint32_t nesting;
    uint64_t set;   /* the number of the open set's first change */
    bool abandoned; /* the open set has lost a writer that wrote in it */
    struct bora_group_sequence sequence;
};

/* A writer's place in its group. */
struct bora_group_membership {
    struct bora_writer_group *group; /* constant; may be NULL */
    struct bora_link link;           /* these two are under the group's lock */
    struct bora_change *marker;
    uint64_t set; /* these two are under the writer's lock: see bora_group_info */
    uint64_t previous_member;
};

/* `group` must be zeroed. */
void bora_writer_group_init(struct bora_writer_group *group, bool is_numbered);
void bora_writer_group_destroy(struct bora_writer_group *group);

/* Before a writer is opened into the group; one at a time. False if memory is short. */
bool bora_writer_group_reserve(struct bora_writer_group *group);

/* Once the writer is open, and before it writes. It takes part in a set that has been begun. */
void bora_writer_group_join(struct bora_data_writer *writer);

/* Does nothing if the writer has left, or has no group. If it has written in an open set, no reader
 * gets that set. Not from an inline callback. */
void bora_writer_group_leave(struct bora_data_writer *writer);

/* These nest, and change nothing if they fail. Both may give -EAGAIN in an inline callback. Ending
 * gives -EINVAL if no set was begun, or fails as a write does and names the writer in `*full`; the
 * group's lock is then still held, for the caller to release. */
int bora_writer_group_begin_set(struct bora_writer_group *group);
int bora_writer_group_end_set(struct bora_writer_group *group, struct bora_data_writer **full);

/* With the writer's lock. Gives a change its group information, and returns its number. The caller
 * clears the writer's `numbering` once the worker can see the change. */
uint64_t bora_writer_group_number(struct bora_data_writer *writer, struct bora_change *change);
