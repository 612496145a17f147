/* How far a reader had got with writers that it lost to silence. If one comes back, nothing is
 * delivered a second time: an old command must not move a robot again. Zeroed is empty. */
#pragma once

#include "engine/base/heap.h"
#include "engine/wire/guid.h"

#define BORA_FORMER_WRITERS 1024 /* for each reader; the oldest is forgotten first */

struct bora_former_writers {
    struct bora_trie by_guid;
    struct bora_link by_age;
    unsigned count;
};

void bora_former_writers_add(struct bora_former_writers *former, struct bora_heap *heap,
                             const struct bora_rtps_guid *guid, uint64_t next);

/* The next sequence number that was expected of the writer, which is then forgotten; or 0. */
uint64_t bora_former_writers_take(struct bora_former_writers *former, struct bora_heap *heap,
                                  const struct bora_rtps_guid *guid);

void bora_former_writers_clear(struct bora_former_writers *former, struct bora_heap *heap);
