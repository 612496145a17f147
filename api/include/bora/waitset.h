/* Waiting for any of several conditions. Creating and deleting are not for inline callbacks. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

#define BORA_MAX_WAITSETS_PER_ENTITY 8

typedef struct bora_waitset bora_waitset;
typedef struct bora_guard bora_guard;

/* It holds while any part that is set does. For a guard, neither is: it holds while that is set. */
typedef struct bora_condition {
    bora_entity *entity;
    uint32_t statuses; /* one of these has changed */
    uint32_t states;   /* the reader has a sample in these states, as in bora_selector */
    void *context;     /* the caller's own */
} bora_condition;

typedef struct bora_waitset_options {
    bool spin;            /* waiting never sleeps */
    uint64_t reserved[8]; /* zero */
} bora_waitset_options;

/* `options` may be NULL. */
BORA_API int bora_waitset_create(bora_engine *engine, const bora_waitset_options *options,
                                 bora_waitset **waitset);
BORA_API int bora_waitset_delete(bora_waitset *waitset);

/* The condition is copied. -EEXIST if an equal one is attached; -ENOSPC if its entity is in
 * BORA_MAX_WAITSETS_PER_ENTITY others. */
BORA_API int bora_waitset_attach(bora_waitset *waitset, const bora_condition *condition);

/* -ENOENT if no equal condition is attached. */
BORA_API int bora_waitset_detach(bora_waitset *waitset, const bora_condition *condition);

/* Waits until a condition holds. Copies up to `capacity` of those that do, and returns how many it
 * copied or, with no capacity, how many hold. -ETIMEDOUT, or -EIDRM once for conditions whose
 * entity has been deleted: they are detached. */
BORA_API int bora_waitset_wait(bora_waitset *waitset, bora_condition *triggered, size_t capacity,
                               bora_duration timeout);

/* A descriptor for the caller's own event loop, or a negative errno. It polls readable when a
 * condition may hold: then wait with BORA_NO_WAIT. It is the waitset's, to be neither read nor
 * closed. */
BORA_API int bora_waitset_fd(bora_waitset *waitset);

BORA_API int bora_guard_create(bora_engine *engine, bora_guard **guard);
BORA_API int bora_guard_delete(bora_guard *guard);

/* Returns what it was before: 0 or 1. Never waits; any thread, callback or signal handler. */
BORA_API int bora_guard_set(bora_guard *guard, bool triggered);

BORA_END_DECLS
