/* All that an engine counts, as the fields of protocol.h. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct bora_runtime;

/* Any thread but a worker. It asks nothing of the workers, and holds control's lock only while it
 * copies the endpoints. False if memory is short. */
bool bora_snapshot_write(struct bora_runtime *runtime, FILE *out);
