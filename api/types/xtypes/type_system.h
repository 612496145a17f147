/* Implements discovery's interface to DDS-XTypes: matching and type lookup. Control only. */
#pragma once

#include "engine/discovery/type_system.h"

extern const struct bora_type_system bora_xtypes;
