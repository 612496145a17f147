#include "api/ros/rmw/glue.h"

#include <stdio.h>

#include "api/ros/core/loans.h"

struct publisher {
    struct bora_ros_endpoint endpoint; /* first, as the handle's `data` is taken for one */
    struct bora_ros_loans loans;
    rmw_publisher_t handle;
    bora_ros_name name;
};

static struct publisher *own(const rmw_publisher_t *publisher)
{
    return publisher->data;
}

static rmw_ret_t open_publisher(struct publisher *publisher, const rmw_node_t *node,
                                const rosidl_message_type_support_t *support, const char *name,
                                const rmw_qos_profile_t *qos, const rmw_publisher_options_t *given)
{
    REQUIRE_MEMORY(publisher);
    REQUIRE(given && given->require_unique_network_flow_endpoints !=
                         RMW_UNIQUE_NETWORK_FLOW_ENDPOINTS_STRICTLY_REQUIRED);
    bora_ros_name hash;
    struct bora_ros_endpoint_options options = {
        .role = BORA_ROS_TOPIC, .writer = true, .type_hash = hash};
    TRY(rmw_bora_endpoint_options(node, name, qos, &options));
    TRY(rmw_bora_message_type(support, &options.type, hash));
    TRY(rmw_bora_result(bora_ros_endpoint_open(&publisher->endpoint, &options)));
    pthread_mutex_init(&publisher->loans.lock, NULL);
    snprintf(publisher->name, sizeof publisher->name, "%s", name);
    publisher->handle = (rmw_publisher_t){rmw_bora_identifier, publisher, publisher->name, *given,
                                          .can_loan_messages = options.type->plan->in_place_size};
    return RMW_RET_OK;
}

rmw_publisher_t *rmw_create_publisher(const rmw_node_t *node,
                                      const rosidl_message_type_support_t *type_support,
                                      const char *topic_name, const rmw_qos_profile_t *qos_profile,
                                      const rmw_publisher_options_t *publisher_options)
{
    struct publisher *publisher = calloc(1, sizeof *publisher);
    if (open_publisher(publisher, node, type_support, topic_name, qos_profile, publisher_options) ==
        RMW_RET_OK)
        return &publisher->handle;
    free(publisher);
    return NULL;
}

rmw_ret_t rmw_destroy_publisher(rmw_node_t *node, rmw_publisher_t *publisher)
{
    REQUIRE_OURS(node);
    REQUIRE_OURS(publisher);
    bora_ros_loans_free(&own(publisher)->loans, publisher->data);
    bora_ros_endpoint_close(publisher->data);
    free(publisher->data);
    return RMW_RET_OK;
}

static rmw_ret_t result_of(int bora_result)
{
    return rmw_bora_result(bora_ros_check(bora_result));
}

rmw_ret_t rmw_publish(const rmw_publisher_t *publisher, const void *ros_message,
                      UNUSED rmw_publisher_allocation_t *allocation)
{
    REQUIRE_OURS(publisher);
    REQUIRE(ros_message);
    return result_of(bora_write(own(publisher)->endpoint.writer, ros_message));
}

rmw_ret_t rmw_publish_serialized_message(const rmw_publisher_t *publisher,
                                         const rmw_serialized_message_t *serialized_message,
                                         UNUSED rmw_publisher_allocation_t *allocation)
{
    REQUIRE_OURS(publisher);
    REQUIRE(serialized_message);
    return result_of(bora_write_payload(own(publisher)->endpoint.writer, serialized_message->buffer,
                                        serialized_message->buffer_length, BORA_TIMESTAMP_NOW));
}

static rmw_ret_t require_loans(const rmw_publisher_t *publisher)
{
    REQUIRE_OURS(publisher);
    return publisher->can_loan_messages
               ? RMW_RET_OK
               : rmw_bora_fail(RMW_RET_UNSUPPORTED, "messages of this type cannot be lent");
}

rmw_ret_t rmw_borrow_loaned_message(const rmw_publisher_t *publisher,
                                    const rosidl_message_type_support_t *type_support,
                                    void **ros_message)
{
    TRY(require_loans(publisher));
    REQUIRE(type_support && ros_message && !*ros_message);
    return rmw_bora_result(
        bora_ros_loan_for_writing(&own(publisher)->loans, publisher->data, ros_message));
}

static rmw_ret_t end_loan(const rmw_publisher_t *publisher, void *message, bool publish)
{
    TRY(require_loans(publisher));
    REQUIRE(message);
    return rmw_bora_result(
        bora_ros_loan_end(&own(publisher)->loans, publisher->data, message, publish));
}

rmw_ret_t rmw_return_loaned_message_from_publisher(const rmw_publisher_t *publisher,
                                                   void *loaned_message)
{
    return end_loan(publisher, loaned_message, false);
}

rmw_ret_t rmw_publish_loaned_message(const rmw_publisher_t *publisher, void *ros_message,
                                     UNUSED rmw_publisher_allocation_t *allocation)
{
    return end_loan(publisher, ros_message, true);
}

rmw_ret_t rmw_publisher_count_matched_subscriptions(const rmw_publisher_t *publisher,
                                                    size_t *subscription_count)
{
    REQUIRE_OURS(publisher);
    REQUIRE(subscription_count);
    *subscription_count = bora_writer_match_status(own(publisher)->endpoint.writer).matched;
    return RMW_RET_OK;
}

rmw_ret_t rmw_publisher_get_actual_qos(const rmw_publisher_t *publisher, rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(publisher);
    return rmw_bora_actual_qos(publisher->data, qos);
}

rmw_ret_t rmw_publisher_assert_liveliness(const rmw_publisher_t *publisher)
{
    REQUIRE_OURS(publisher);
    return result_of(bora_assert_liveliness(BORA_ENTITY(own(publisher)->endpoint.writer)));
}

rmw_ret_t rmw_publisher_wait_for_all_acked(const rmw_publisher_t *publisher,
                                           rmw_time_t wait_timeout)
{
    REQUIRE_OURS(publisher);
    int result = bora_writer_wait_acknowledged(own(publisher)->endpoint.writer,
                                               rmw_bora_timeout(&wait_timeout));
    return result == -ETIMEDOUT ? RMW_RET_TIMEOUT : result_of(result);
}

rmw_ret_t rmw_get_gid_for_publisher(const rmw_publisher_t *publisher, rmw_gid_t *gid)
{
    REQUIRE_OURS(publisher);
    REQUIRE(gid);
    *gid = rmw_bora_gid(own(publisher)->endpoint.guid);
    return RMW_RET_OK;
}
