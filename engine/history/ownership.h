/* Decides between the writers of one instance, by exclusive OWNERSHIP (DDS 1.4, 2.2.3.9) and by
 * DESTINATION_ORDER (2.2.3.17). For the reader's worker. A refusal is counted. */
#pragma once

#include "engine/history/instance.h"

/* The owner is the strongest writer that is registered, alive and keeping the deadline. */
bool bora_is_owner(const struct bora_registration *candidate, struct bora_context *context);

/* Whether both policies let the sample change its instance. If so, the caller must apply it. */
bool bora_may_update_instance(const struct bora_registration *registration,
                              const struct bora_sample *sample, struct bora_context *context);
