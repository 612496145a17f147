/* Discovery's own samples. Each is freed with free(), and is NULL if memory is short. */
#pragma once

#include "engine/protocol/writer_history.h"
#include "engine/wire/guid.h"

struct bora_change *bora_announcement_change(const struct bora_rtps_guid *guid,
                                             const uint8_t *payload, size_t size);

/* It has both the key and its hash, since stacks differ on which they read. */
struct bora_change *bora_withdrawal_change(const struct bora_rtps_guid *guid);
