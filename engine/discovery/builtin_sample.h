/* Discovery's own samples. Each is freed with free(), and is NULL if memory is short. */
#pragma once

#include "engine/protocol/writer_history.h"
#include "engine/wire/guid.h"

/* Of no instance, with a zeroed payload. */
struct bora_change *bora_blank_change(size_t size);

struct bora_change *bora_announcement_change(const struct bora_rtps_guid *guid,
                                             const uint8_t *payload, size_t size);

/* With zeroed room after the payload for its twins, which those traits name. */
struct bora_change *bora_change_with_variants(const struct bora_rtps_guid *guid,
                                              const uint8_t *payload, size_t size, uint16_t twins);

/* It has both the key and its hash, since stacks differ on which they read. */
struct bora_change *bora_withdrawal_change(const struct bora_rtps_guid *guid);
