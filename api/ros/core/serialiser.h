/* Runs a plan, to turn a ROS message into an XCDR1 payload and back. Any thread may call these. */
#pragma once

#include "api/ros/core/plan.h"

/* What rmw_cyclonedds_cpp puts before a request or reply. Wherever one of these is a parameter,
 * NULL means that the payload has none. */
struct bora_ros_call_header {
    uint64_t client;
    int64_t sequence;
};

/* The payload's size, or 0 if the message breaks a bound. */
size_t bora_ros_measure(const struct bora_ros_plan *plan, const struct bora_ros_call_header *header,
                        const void *message);

/* `size` is what measuring gave. */
void bora_ros_encode(const struct bora_ros_plan *plan, const struct bora_ros_call_header *header,
                     const void *message, void *payload, size_t size);

/* Fills an initialised message, reusing its storage, or fails with -EBADMSG or -ENOMEM. Without a
 * `message` it only validates, and neither allocates nor waits; do that first, so that a bad
 * payload changes nothing. It leaves no cause for bora_ros_last_error(). */
int bora_ros_decode(const struct bora_ros_plan *plan, struct bora_ros_call_header *header,
                    const void *payload, size_t size, void *message);

/* Reads only the header. Returns false if the payload cannot have one. */
bool bora_ros_peek_header(const void *payload, size_t size, struct bora_ros_call_header *header);

/* The rest are for plans with an `in_place_size`. */

/* The bytes that a payload needs, for a message to be built just after its encapsulation header. */
size_t bora_ros_in_place_room(const struct bora_ros_plan *plan);

/* Completes such a payload with its header and zeroed padding, and returns its size. */
size_t bora_ros_finish_in_place(const struct bora_ros_plan *plan, void *payload);

/* The message inside a valid payload, or NULL if its byte order, address or size rules that out. */
const void *bora_ros_message_in_place(const struct bora_ros_plan *plan, const void *payload,
                                      size_t size);
