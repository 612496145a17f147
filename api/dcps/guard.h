/* A GuardCondition: a condition that the application sets. */
#pragma once

#include "api/dcps/entity.h"

struct bora_dcps_guard {
    struct bora_dcps_entity entity;
    /* The release in bora_guard_set() pairs with a waitset's acquire, so that the woken thread sees
     * what the application wrote before it set the guard. */
    _Atomic bool triggered;
    struct bora_statuses statuses;
};
