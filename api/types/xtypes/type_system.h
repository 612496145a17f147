/* DDS-XTypes, as discovery calls on it. */
#pragma once

#include "engine/discovery/type_system.h"

extern const struct bora_type_system bora_xtypes;

/* What an endpoint adds to the rules of bora_is_assignable(). */
unsigned bora_assignability_rules(const struct bora_endpoint *endpoint);
