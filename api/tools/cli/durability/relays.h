/* The service's relays: making one for each profile, and deleting those that are of no more use.
 * For the main thread. */
#pragma once

#include "api/tools/cli/durability/history.h"

#include <bora/waitset.h>

struct cli_relays {
    bora_participant *participant;
    bora_waitset *waitset; /* each reader is attached to it */
    struct cli_store *store;
    uint64_t seed;
    bool serving;
    struct bora_link all; /* needs bora_list_init() */
};

/* Makes a relay, which takes the profile. If its endpoints cannot be made it says why, and still
 * keeps what the store has. */
struct cli_relay *cli_relay_add(struct cli_relays *relays, struct cli_profile *profile);

/* The relay for a writer, which is made if need be. NULL if the writer went before its type was
 * known, and so no reader has its samples. */
struct cli_relay *cli_relay_for(struct cli_relays *relays, const bora_EndpointDetails *writer);

/* Announces their writers, and from now on each new one. */
void cli_relays_serve(struct cli_relays *relays);

/* It must have no samples, and the store nothing to commit. */
void cli_relay_delete(struct cli_relays *relays, struct cli_relay *relay);

/* Once the engine is closed. */
void cli_relays_free(struct cli_relays *relays);
