/* Messages that an endpoint lends to the application, for a type whose plan has an `in_place_size`.
 * They lie in Bora's own buffers. Any thread may call these. */
#pragma once

#include "api/ros/core/endpoint.h"

/* It starts as {.lock = PTHREAD_MUTEX_INITIALIZER}. */
struct bora_ros_loans {
    pthread_mutex_t lock;
    struct bora_ros_loan *out, *spare;
};

/* Lends a writer's message, whose members are unset. */
int bora_ros_loan_for_writing(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                              void **message);

/* Takes a reader's next message, which must not be changed. It is a copy if the sample's address or
 * byte order demands that. Returns 1, 0 if there is none, or a failure. */
int bora_ros_loan_for_reading(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                              void **message, bora_sample_info *info);

/* Ends a loan, even on failure, and with `publish` writes its message. -ENOENT if it is not out. */
int bora_ros_loan_end(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint,
                      void *message, bool publish);

/* Ends them all, before the endpoint is closed. */
void bora_ros_loans_free(struct bora_ros_loans *loans, struct bora_ros_endpoint *endpoint);
