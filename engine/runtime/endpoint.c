#include "engine/runtime/endpoint.h"

#include "engine/discovery/diagnosis.h"
#include "engine/discovery/durability_service.h"
#include "engine/discovery/matching.h"
#include "engine/runtime/endpoint_log.h"

uint64_t bora_endpoint_init(struct bora_data_endpoint *endpoint,
                            const struct bora_endpoint_config *config)
{
    struct bora_control *control = &config->runtime->control;
    endpoint->runtime = config->runtime;
    endpoint->home = config->runtime->workers[config->description.topic->home];
    endpoint->local.participant = config->participant;
    bora_endpoint_log_init(endpoint);
    bora_control_lock(control);
    uint64_t seed = bora_random(&control->discovery.random);
    bora_control_unlock(control);
    return seed;
}

int bora_endpoint_publish(struct bora_data_endpoint *endpoint,
                          const struct bora_endpoint_config *config, struct bora_error *error)
{
    const struct bora_converter *converter = config->description.converter;
    struct bora_stateful_writer *writer = endpoint->local.writer;
    if (writer) {
        writer->heap = &endpoint->home->heap;
        writer->history.depth_in_changes = config->description.qos.of_service;
        writer->conversions =
            (struct bora_conversions){.converter = converter, .heap = writer->heap};
    } else {
        endpoint->local.admission->converter = converter;
    }
    bora_control_lock(&endpoint->runtime->control);
    int result = bora_local_endpoint_open(&endpoint->local, &config->description, error);
    if (result == 0) {
        bora_list_append(&endpoint->runtime->control.trimming.trimmers, &endpoint->trimmer.link);
        bora_service_watch(&endpoint->local);
    }
    bool matched_locally = result == 0 && bora_match_endpoint(&endpoint->local.endpoint);
    bora_control_unlock(&endpoint->runtime->control);
    if (matched_locally)
        bora_worker_await_orders(endpoint->home);
    return result;
}

int bora_endpoint_update(struct bora_data_endpoint *endpoint, const struct bora_endpoint_qos *qos,
                         bool (*apply)(void *argument, struct bora_context *context),
                         void *argument)
{
    bora_control_lock(&endpoint->runtime->control);
    bool updated = bora_local_endpoint_update(&endpoint->local, qos);
    bora_control_unlock(&endpoint->runtime->control);
    if (!updated)
        return -ENOMEM;
    bora_worker_call(endpoint->home, apply, argument);
    return 0;
}

void bora_endpoint_retract(struct bora_data_endpoint *endpoint,
                           bool (*close)(void *argument, struct bora_context *context),
                           void *argument)
{
    struct bora_control *control = &endpoint->runtime->control;
    bora_control_lock(control);
    bora_unlink(&endpoint->trimmer.link);
    bora_local_endpoint_close(&endpoint->local);
    bora_timer_cancel(&control->context.timers, &endpoint->local.service_timer);
    bora_control_unlock(control);
    while (!bora_worker_call(endpoint->home, close, argument)) {
    }
    bora_control_lock(control);
    bora_control_drain(control);
    bora_control_unlock(control);
}

int bora_endpoint_wait_matched(struct bora_data_endpoint *endpoint, uint32_t count,
                               bora_duration timeout, struct bora_error *error)
{
    struct bora_statuses *statuses = &endpoint->local.statuses;
    struct bora_wait wait = bora_endpoint_wait(endpoint, &statuses->signal, timeout);
    int result = 0;
    while (bora_status_matched(statuses) < count && (result = bora_wait_more(&wait)) == 0) {
    }
    if (result == -ETIMEDOUT && bora_current_worker) /* which may not take control's lock */
        return -EAGAIN;
    if (result == -ETIMEDOUT) {
        bora_control_lock(&endpoint->runtime->control);
        bora_diagnose(&endpoint->local, error->text, sizeof error->text);
        bora_control_unlock(&endpoint->runtime->control);
    }
    return result;
}
