/* The via: port: a guest of another process's shared port. It needs no privilege and starts no EAL.
 *
 * Opening waits for an owner, since the address is the owner's to give. bind() and join() wait a
 * second at most for its answer. If none comes they succeed, and a later refusal is a warning. */
#pragma once

#include "pmd/port/spec.h"

int bora_guest_open(const struct bora_spec *spec, const struct bora_port_config *config,
                    struct bora_port **opened, struct bora_error *error);
