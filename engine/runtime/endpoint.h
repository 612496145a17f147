/* What writers and readers share: being made known, and waiting for matches. */
#pragma once

#include "engine/discovery/local_endpoint.h"
#include "engine/runtime/wait.h"

struct bora_endpoint_config {
    struct bora_runtime *runtime;
    struct bora_local_participant *participant;
    struct bora_endpoint_description description;
    uint32_t max_sample_size;
    uint32_t max_samples;    /* 0: unlimited */
    size_t max_payload_size; /* to reserve for each of them; 0: unknown */
};

static inline struct bora_worker *bora_endpoint_home(const struct bora_endpoint_config *config)
{
    return config->runtime->workers[config->description.topic->home];
}

/* A secret for the endpoint's instance index. Not from an inline callback, like all that follow. */
uint64_t bora_endpoint_seed(struct bora_runtime *runtime);

/* Announces and matches the endpoint. Its matches inside this engine are in force on return. */
int bora_endpoint_publish(struct bora_local_endpoint *local,
                          const struct bora_endpoint_config *config, struct bora_error *error);

/* Ends its matches, then has its worker run `close` until that returns true. Nothing in the engine
 * refers to the endpoint afterwards. */
void bora_endpoint_retract(struct bora_local_endpoint *local, struct bora_runtime *runtime,
                           struct bora_worker *home,
                           bool (*close)(void *argument, struct bora_context *context),
                           void *argument);

/* On -ETIMEDOUT, `error` says what was found instead. */
int bora_endpoint_wait_matched(struct bora_local_endpoint *local, struct bora_runtime *runtime,
                               uint32_t count, int64_t timeout, struct bora_error *error);
