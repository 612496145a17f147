#include "engine/runtime/endpoint.h"

#include "engine/discovery/diagnosis.h"
#include "engine/discovery/matching.h"

uint64_t bora_endpoint_seed(struct bora_runtime *runtime)
{
    bora_control_lock(&runtime->control);
    uint64_t seed = bora_random(&runtime->control.discovery.random);
    bora_control_unlock(&runtime->control);
    return seed;
}

static bool do_nothing(void *argument, struct bora_context *context)
{
    (void)argument;
    (void)context;
    return true;
}

int bora_endpoint_publish(struct bora_local_endpoint *local,
                          const struct bora_endpoint_config *config, struct bora_error *error)
{
    local->participant = config->participant;
    bora_control_lock(&config->runtime->control);
    int result = bora_local_endpoint_open(local, &config->description, error);
    bool matched_locally = result == 0 && bora_match_local_endpoint(local);
    bora_control_unlock(&config->runtime->control);
    if (matched_locally)
        bora_worker_call(bora_endpoint_home(config), do_nothing, NULL);
    return result;
}

void bora_endpoint_retract(struct bora_local_endpoint *local, struct bora_runtime *runtime,
                           struct bora_worker *home,
                           bool (*close)(void *argument, struct bora_context *context),
                           void *argument)
{
    bora_control_lock(&runtime->control);
    bora_local_endpoint_close(local);
    bora_control_unlock(&runtime->control);
    while (!bora_worker_call(home, close, argument)) {
    }
    bora_control_lock(&runtime->control);
    bora_control_drain(&runtime->control);
    bora_control_unlock(&runtime->control);
}

int bora_endpoint_wait_matched(struct bora_local_endpoint *local, struct bora_runtime *runtime,
                               uint32_t count, int64_t timeout, struct bora_error *error)
{
    struct bora_wait wait = {
        .runtime = runtime, .signal = &local->counts.changed, .timeout = timeout};
    int result = 0;
    /* Pairs with the release in bora_match_counts_change(). */
    while (atomic_load_explicit(&local->counts.matched, memory_order_acquire) < count &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    if (result == -ETIMEDOUT && bora_current_worker) /* which may not take control's lock */
        return -EAGAIN;
    if (result == -ETIMEDOUT) {
        bora_control_lock(&runtime->control);
        bora_diagnose(local, error->text, sizeof error->text);
        bora_control_unlock(&runtime->control);
    }
    return result;
}
