/* Implements discovery's interface to DDS-XTypes: matching and type lookup. Control only. */
#pragma once

#include "engine/discovery/type_system.h"

extern const struct bora_type_system bora_xtypes;

/* What an endpoint adds to the rules of bora_is_assignable(). */
unsigned bora_assignability_rules(const struct bora_endpoint *endpoint);
