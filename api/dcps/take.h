/* How a sample looks to the application. */
#pragma once

#include "api/dcps/entities.h"

/* Runs a reader's inline callback. Its worker only. */
void bora_call_on_sample(struct bora_data_reader *core, const struct bora_sample *sample);
