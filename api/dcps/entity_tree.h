/* Walks the entities in a participant or group. Any thread but a worker, without control's lock. A
 * failure is a negative errno, and sets bora_last_error(). */
#pragma once

#include "api/dcps/entity.h"

/* Handles that may have gone stale since they were listed. The owner frees `handles`. */
struct bora_handle_list {
    void **handles;
    size_t count;
};

/* List the children of a pinned entity, or its descendants of one kind, oldest first. -ENOMEM. */
int bora_list_children(struct bora_dcps_entity *entity, struct bora_handle_list *list);
int bora_list_descendants(struct bora_dcps_entity *entity, enum bora_dcps_kind kind,
                          struct bora_handle_list *list);

/* Calls `visit` with each descendant of one kind in turn pinned, and no lock of its own held. It
 * goes on after a failure, and returns the last. */
int bora_visit_descendants(struct bora_dcps_entity *entity, enum bora_dcps_kind kind,
                           int (*visit)(struct bora_dcps_entity *descendant, void *argument),
                           void *argument);

/* The bora_dcps_kind of a public type, or -EINVAL. */
int bora_kind_of_type(bora_entity_type type);
