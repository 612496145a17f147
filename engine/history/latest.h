/* Finds a reader's newest value. Once that has been asked of all instances, each is ranked by when
 * its newest value was written, so that a call costs O(log N) whatever has been taken, has expired
 * or has lost its writer. The consumer only. */
#pragma once

#include "engine/history/selection.h"

/* Selects the newest value of an instance. Given 0, selects the newest current value of all if that
 * was written at `fresh_from` or later, or else the newest of all. NULL if there is none. */
struct bora_sample *bora_reader_cache_select_latest(struct bora_reader_cache *cache,
                                                    uint64_t handle, bora_past_time fresh_from,
                                                    bora_time now);

/* For a cache that is `ranked`, when an instance's newest value has changed. */
void bora_reader_cache_rank(struct bora_reader_cache *cache, struct bora_instance *instance);
