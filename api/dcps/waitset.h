/* A waitset keeps no state of its conditions. An entity notifies it of each event, and it then
 * tests that entity's conditions, and again at each wait for as long as one of them holds. */
#pragma once

#include "api/dcps/entity.h"
#include "api/dcps/waitset_entries.h"

struct bora_dcps_waitset {
    struct bora_dcps_entity entity;
    bool spin;
    struct bora_statuses statuses;
    /* The worker of the first condition on samples, or NULL. Relaxed: workers outlive waitsets. */
    _Atomic(struct bora_worker *) source;

    struct bora_lock lock;                /* guards the rest */
    struct bora_waitset_entries *entries; /* NULL until the first attach */
    bool locks_control;                   /* a condition has been attached that takes its lock */
    bool polled;                          /* its descriptor has been handed out */
};

/* With the waitset's lock. Detaches one of an entry's conditions, and frees the entry with its
 * last. */
void bora_waitset_remove(struct bora_dcps_waitset *waitset, struct bora_waitset_entry *entry,
                         bora_condition *condition);
