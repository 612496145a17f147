/* Traffic that no engine would send: announcements of participants that do not exist. */
#pragma once

#include "tests/sim/network.h"

#define FORGER_IP 0xc00002c8 /* 192.0.2.200 */

struct forged {
    uint8_t bytes[8192];
    size_t size;
};

struct forged forge_message(const struct bora_prefix *source,
                            const struct bora_submessage *submessage);

/* A participant with all the built-in endpoints, and no locators yet. */
struct bora_participant_data forge_participant(uint32_t serial);
struct forged forge_announcement(const struct bora_participant_data *data);
