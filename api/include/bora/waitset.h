/* Waitsets, which let a thread wait for any of several conditions, and guards, which are conditions
 * that the application sets. Creating, deleting, attaching and detaching are not allowed in an
 * inline callback. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

#define BORA_MAX_WAITSETS_PER_ENTITY 8

typedef struct bora_waitset bora_waitset;
typedef struct bora_guard bora_guard;

/* A condition holds while its `statuses` or its `states` do. For a guard or a query condition,
 * leave both zero: the condition holds while the guard is set, or while a sample matches the query.
 */
typedef struct bora_condition {
    bora_entity *entity;
    uint32_t statuses; /* bora_status_kind bits: holds if any of them has changed */
    uint32_t states;   /* holds if the reader has a sample in these states; see bora_selector */
    void *context;     /* for the caller; it comes back from bora_waitset_wait() */
} bora_condition;

typedef struct bora_waitset_options {
    bool spin;            /* spin while waiting, instead of sleeping */
    uint64_t reserved[8]; /* zero */
} bora_waitset_options;

/* `options` may be NULL. Deleting a waitset makes waits on it fail with -EIDRM. */
BORA_API int bora_waitset_create(bora_engine *engine, const bora_waitset_options *options,
                                 bora_waitset **waitset);
BORA_API int bora_waitset_delete(bora_waitset *waitset);

/* Attaches a copy of the condition. Fails with -EEXIST if an equal one is attached, or with -ENOSPC
 * if its entity is in BORA_MAX_WAITSETS_PER_ENTITY other waitsets. */
BORA_API int bora_waitset_attach(bora_waitset *waitset, const bora_condition *condition);

/* Detaches the condition that equals this one. Fails with -ENOENT if there is none. */
BORA_API int bora_waitset_detach(bora_waitset *waitset, const bora_condition *condition);

/* Waits until a condition holds, or fails with -ETIMEDOUT. Copies up to `capacity` of the
 * conditions that hold, and returns how many it copied or, if `capacity` is 0, how many hold. If a
 * condition's entity has been deleted, the condition is detached and one call fails with -EIDRM. */
BORA_API int bora_waitset_wait(bora_waitset *waitset, bora_condition *triggered, size_t capacity,
                               bora_duration timeout);

/* Returns a file descriptor for the caller's own event loop, or a negative errno. When it polls
 * readable a condition may hold, so call bora_waitset_wait() with BORA_NO_WAIT. The waitset owns
 * the descriptor: do not read or close it. */
BORA_API int bora_waitset_fd(bora_waitset *waitset);

/* A new guard is not set. Attach it to a waitset as a condition's entity. */
BORA_API int bora_guard_create(bora_engine *engine, bora_guard **guard);
BORA_API int bora_guard_delete(bora_guard *guard);

/* Sets or clears the guard, and returns its previous value, 0 or 1. It never waits, and any thread,
 * callback or signal handler may call it. */
BORA_API int bora_guard_set(bora_guard *guard, bool triggered);

BORA_END_DECLS
