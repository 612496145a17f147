/* What a user's writers and readers share: being announced, changing QoS, closing, and waiting for
 * matches. For application threads, unless marked. */
#pragma once

#include "engine/discovery/local_endpoint.h"
#include "engine/history/admission.h"
#include "engine/history/instance_handle.h"
#include "engine/runtime/trimming.h"
#include "engine/runtime/waiter.h"

struct bora_endpoint_config {
    struct bora_runtime *runtime;
    struct bora_local_participant *participant;
    struct bora_endpoint_description description;
    struct bora_payload_functions type;
    uint32_t max_sample_size;
    struct bora_resource_limits limits;
    size_t max_payload_size; /* to reserve for each sample; 0: unknown */
    size_t max_key_size;     /* and for each instance */
    bool autodispose;        /* a writer's */
    bora_duration watchdog;  /* a reader's, like the next */
    struct bora_reader_timing timing;
};

struct bora_data_endpoint {
    /* Constant. */
    struct bora_runtime *runtime;
    struct bora_worker *home;
    /* The inline callback for a deadline or the watchdog. Set before opening; may be NULL. */
    void (*on_overdue)(struct bora_data_endpoint *endpoint, enum bora_event event);

    struct bora_trimmer trimmer; /* its function is set before publishing */
    struct bora_delay_report overrun;
    uint64_t overrun_reports;         /* control's */
    struct bora_local_endpoint local; /* likewise, but for its statuses */
};

/* How many instances to reserve memory for. */
static inline size_t bora_reserved_instances(const struct bora_endpoint_config *config)
{
    if (!config->description.keyed)
        return 1;
    return config->limits.instances ? config->limits.instances : config->limits.samples;
}

static inline uint64_t bora_handle_salt(const struct bora_endpoint_config *config)
{
    return config->description.hidden ? BORA_BUILTIN_SALT
                                      : bora_topic_salt(config->description.topic->name);
}

/* The worker, from a timer. */
static inline void bora_endpoint_call_overdue(struct bora_data_endpoint *endpoint,
                                              enum bora_event event)
{
    if (!endpoint->on_overdue || bora_is_closing(&endpoint->local.statuses))
        return;
    bora_worker_note_callback(endpoint->home, &endpoint->overrun);
    endpoint->on_overdue(endpoint, event);
}

/* Returns a secret seed for the endpoint's instance maps. Neither this nor any that follow may be
 * called from an inline callback. */
uint64_t bora_endpoint_init(struct bora_data_endpoint *endpoint,
                            const struct bora_endpoint_config *config);

/* Announces and matches the endpoint. Its matches inside this engine are in force on return. */
int bora_endpoint_publish(struct bora_data_endpoint *endpoint,
                          const struct bora_endpoint_config *config, struct bora_error *error);

/* Announces changed QoS and matches afresh, then has the worker run `apply`. -ENOMEM, with nothing
 * changed. */
int bora_endpoint_update(struct bora_data_endpoint *endpoint, const struct bora_endpoint_qos *qos,
                         bool (*apply)(void *argument, struct bora_context *context),
                         void *argument);

/* Ends its matches, then has its worker run `close` until that returns true. Nothing in the engine
 * refers to the endpoint afterwards. */
void bora_endpoint_retract(struct bora_data_endpoint *endpoint,
                           bool (*close)(void *argument, struct bora_context *context),
                           void *argument);

/* A wait that ends with -EIDRM once the endpoint is closing. */
static inline struct bora_wait bora_endpoint_wait(struct bora_data_endpoint *endpoint,
                                                  struct bora_signal *signal, bora_duration timeout)
{
    return (struct bora_wait){.runtime = endpoint->runtime,
                              .signal = signal,
                              .timeout = timeout,
                              .cancelled = &endpoint->local.statuses.closing};
}

/* On -ETIMEDOUT, `error` says what was found instead. */
int bora_endpoint_wait_matched(struct bora_data_endpoint *endpoint, uint32_t count,
                               bora_duration timeout, struct bora_error *error);
