/* The engine's thread for a worker that spins or sleeps: it steps the worker until it is stopped.
 */
#pragma once

#include "engine/runtime/worker.h"

void *bora_worker_main(void *argument);

/* Any other thread. Ends and joins that thread, if there is one. */
void bora_worker_stop(struct bora_worker *worker);
