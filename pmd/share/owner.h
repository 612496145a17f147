/* A port that is opened with share=NAME. To its own process it is the same port as without. It is
 * also the UDP/IP stack of its guests, which reach it with via:NAME. */
#pragma once

#include "pmd/port/spec.h"

/* Takes over `inner`, even if it fails. */
int bora_owner_open(const struct bora_spec *spec, const struct bora_port_config *config,
                    struct bora_port *inner, struct bora_port **opened, struct bora_error *error);

/* The name that a port is shared under, or NULL. */
const char *bora_owner_share(const struct bora_port *port);
