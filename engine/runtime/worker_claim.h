/* How threads other than its own run a worker: the application's loop steps it, a writing thread
 * claims it while it sleeps, and any thread can have it call a function. */
#pragma once

#include "engine/runtime/worker.h"

/* Makes this thread a caller-run worker's own. */
void bora_worker_adopt(struct bora_worker *worker);
bool bora_worker_is_mine(struct bora_worker *worker);

/* Steps a caller-run worker, unless another thread is. Not from an inline callback. */
unsigned bora_worker_poll(struct bora_worker *worker);

/* Takes the gate of a worker that is asleep, or of this thread's own caller-run worker. Never
 * waits: false if it cannot be had. */
bool bora_worker_claim(struct bora_worker *worker);

/* Ends the claim, and sees that the worker's thread wakes for any work that is left. */
void bora_worker_release(struct bora_worker *worker);

/* Has the worker run `function`, after every task posted before, and waits for its result. This
 * works even if a caller has stopped stepping the worker. Not from an inline callback. */
bool bora_worker_call(struct bora_worker *worker,
                      bool (*function)(void *argument, struct bora_context *context),
                      void *argument);

/* Returns once the worker has run every task that was posted before. */
void bora_worker_await_orders(struct bora_worker *worker);

/* Before an endpoint with inline callbacks is opened, and after it is closed. Meanwhile no waiting
 * thread runs the worker. Not from an inline callback. */
void bora_worker_add_inline_endpoint(struct bora_worker *worker);
void bora_worker_remove_inline_endpoint(struct bora_worker *worker);
