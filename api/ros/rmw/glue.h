/* What the files that implement rmw's functions share. They check arguments and convert to and from
 * rmw's types, and leave the work to api/ros/core. rmw's headers state each function's contract. */
#pragma once

#include <rmw/error_handling.h>
#include <rmw/event.h>
#include <rmw/rmw.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/ros/core/endpoint.h"
#include "api/ros/core/error.h"

/* Type hashes, discovery ranges and the rest that Jazzy has and Humble lacks came with Iron. */
#if __has_include(<rmw/discovery_options.h>)
#define SINCE_IRON 1
#else
#define SINCE_IRON 0
#endif

#define UNUSED __attribute__((unused))

/* Handles are recognised by its address. */
extern const char rmw_bora_identifier[];

struct rmw_context_impl_s {
    struct bora_ros_context *core;
    bool shut_down;
};

struct rmw_bora_node {
    rmw_node_t handle;
    struct bora_ros_context *context;
    struct bora_ros_node *core;
    rmw_guard_condition_t graph_changed;
};

/* These set rmw's error message. The first two pass a success on as RMW_RET_OK. */
rmw_ret_t rmw_bora_result(int result);
rmw_ret_t rmw_bora_taken(int result, bool *taken);
rmw_ret_t rmw_bora_fail(rmw_ret_t code, const char *cause);

#define TRY(...)                          \
    do {                                  \
        rmw_ret_t tried_ = (__VA_ARGS__); \
        if (tried_ != RMW_RET_OK)         \
            return tried_;                \
    } while (0)

#define REQUIRE(condition)                                                                \
    do {                                                                                  \
        if (!(condition)) {                                                               \
            rmw_bora_fail(RMW_RET_INVALID_ARGUMENT, "invalid argument: not " #condition); \
            return RMW_RET_INVALID_ARGUMENT;                                              \
        }                                                                                 \
    } while (0)

#define REQUIRE_OURS(handle)                                                   \
    do {                                                                       \
        REQUIRE(handle);                                                       \
        if ((handle)->implementation_identifier != rmw_bora_identifier) {      \
            rmw_bora_fail(RMW_RET_ERROR, #handle " is not one of rmw_bora's"); \
            return RMW_RET_INCORRECT_RMW_IMPLEMENTATION;                       \
        }                                                                      \
    } while (0)

#define REQUIRE_MEMORY(allocated)                      \
    do {                                               \
        if (!(allocated)) {                            \
            rmw_bora_result(bora_ros_out_of_memory()); \
            return RMW_RET_BAD_ALLOC;                  \
        }                                              \
    } while (0)

/* Each fails with RMW_RET_INVALID_ARGUMENT. */
rmw_ret_t rmw_bora_check_topic_name(const char *name);
rmw_ret_t rmw_bora_check_node_name(const char *name, const char *namespace);

/* From types.c. `hash` may be NULL, and is left empty in a distribution that has none. */
rmw_ret_t rmw_bora_message_type(const rosidl_message_type_support_t *support,
                                const struct bora_ros_type **type, bora_ros_name hash);
rmw_ret_t rmw_bora_service_type(const rosidl_service_type_support_t *support, bool reply,
                                const struct bora_ros_type **type, bora_ros_name hash);
rmw_ret_t rmw_bora_reserve(rmw_serialized_message_t *message, size_t size);

/* From qos.c. The first fills all but the type, from `options->role` and `options->writer`. */
rmw_ret_t rmw_bora_endpoint_options(const rmw_node_t *node, const char *name,
                                    const rmw_qos_profile_t *profile,
                                    struct bora_ros_endpoint_options *options);
rmw_ret_t rmw_bora_actual_qos(const struct bora_ros_endpoint *endpoint, rmw_qos_profile_t *profile);
rmw_qos_profile_t rmw_bora_announced_qos(const bora_AnnouncedQos *announced);
bora_duration rmw_bora_timeout(const rmw_time_t *timeout);

/* From graph.c. */
rmw_gid_t rmw_bora_gid(bora_guid guid);
