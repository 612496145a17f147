/* The readers of one subscriber, as their consumers see them (DDS 1.4, 2.2.2.5.2.8 to 10). What
 * their workers have committed becomes visible in all of them at once, and not during an access.
 *
 * A thread takes `membership`, then readers' locks, then `lock`. It waits for no worker. */
#pragma once

#include "engine/history/group_commit.h"
#include "engine/history/selection.h"
#include "engine/runtime/lock.h"

struct bora_data_reader;
struct bora_runtime;

struct bora_reader_group {
    struct bora_runtime *runtime; /* constant, like the next */
    bool has_group_scope;
    struct bora_lock membership;
    struct bora_lock lock;    /* makes a thread the consumer of every reader's history */
    struct bora_link readers; /* changing it needs both locks */
    uint32_t accesses;        /* begun and not yet ended; under `lock` */
    struct bora_group_subscriber subscriber;
};

/* A reader's place in its group. */
struct bora_reader_membership {
    struct bora_reader_group *group; /* constant; may be NULL */
    struct bora_link link;
    uint64_t visible; /* these two are arrival numbers, under the group's `lock` */
    uint64_t snapshot;
    struct bora_sample *selected; /* under `membership` */
};

/* `group` must be zeroed. Neither this nor the next three are for an inline callback. */
void bora_reader_group_init(struct bora_reader_group *group, struct bora_runtime *runtime,
                            bool has_group_scope, bool coherent, bool ordered);

/* Once its readers are closed. Waits until no worker refers to it. */
void bora_reader_group_destroy(struct bora_reader_group *group);

/* For a reader whose cache is set up, and that no consumer is using. */
void bora_reader_group_join(struct bora_data_reader *reader);
void bora_reader_group_leave(struct bora_data_reader *reader);

/* These nest. -EAGAIN in an inline callback, or -EINVAL to end what was not begun. */
int bora_reader_group_begin_access(struct bora_reader_group *group);
int bora_reader_group_end_access(struct bora_reader_group *group);

/* With ordered access of GROUP scope. Calls `found` for each sample in these states, in the order
 * of writing. Not from an inline callback. */
void bora_reader_group_list(struct bora_reader_group *group, uint32_t states,
                            void (*found)(struct bora_data_reader *reader, void *argument),
                            void *argument);

static inline bool bora_reader_group_is_ordered(const struct bora_reader_group *group)
{
    return group->has_group_scope && group->subscriber.ordered;
}
