/* Fetches the type of a remote endpoint, for tools. */
#pragma once

#include <bora/bora.h>

#include "api/types/xtypes/load.h"

struct bora_remote_type {
    struct bora_loaded_type loaded; /* the caller destroys `loaded.model` */
    bool named;                     /* otherwise the peer had only minimal objects */
    unsigned rules; /* flags for bora_is_assignable(); OR a writer's with a reader's */
};

/* `endpoint` is a writer or reader that the participant has discovered in another engine. The
 * lookup itself ends within 3 s. Not from an inline callback.
 *
 * Fails, with the cause in bora_last_error() and no model, with -ENOENT if there is no such
 * endpoint, -ENODATA if its type cannot be had, -ETIMEDOUT or -ENOMEM. */
int bora_fetch_remote_type(bora_participant *handle, bora_guid endpoint, bora_duration timeout,
                           struct bora_remote_type *type);
