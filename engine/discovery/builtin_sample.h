/* Makes the samples of the built-in writers. Each is freed with free(), and is NULL if memory is
 * short. Any thread. */
#pragma once

#include "engine/protocol/writer_history.h"
#include "engine/wire/guid.h"

/* A sample with no key and a zeroed payload. */
struct bora_change *bora_blank_change(size_t size);

/* A sample whose key is `guid`. Zeroed room follows the payload for each of the `variants`. */
struct bora_change *bora_announcement_change(const struct bora_rtps_guid *guid,
                                             const uint8_t *payload, size_t size,
                                             uint16_t variants);

/* Says that an entity is gone, by both its key and its key hash, as stacks differ. */
struct bora_change *bora_withdrawal_change(const struct bora_rtps_guid *guid);
