/* What a durability service's writer sends to another stack's reader, which cannot tell a stored
 * copy from a new sample. Rather than repeat a sample, or put an old value after a newer one, it
 * leaves out whatever a running writer sends that reader. For the writer's agent. */
#pragma once

#include "engine/protocol/change.h"

struct bora_reader_proxy;

/* The writers that, when the reader was matched, could serve it their own history. */
struct bora_running_writers {
    size_t count;
    struct bora_key guids[];
};

/* The first change from `change` on that such a reader is to have, or NULL. */
struct bora_change *bora_first_stored_change(const struct bora_reader_proxy *proxy,
                                             struct bora_change *change);
