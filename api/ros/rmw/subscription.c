#include "api/ros/rmw/glue.h"

#include <stdio.h>

#include "api/ros/core/loans.h"

#define MAX_FILTER_PARAMETERS 100

typedef rmw_subscription_content_filter_options_t filter_options;

struct subscription {
    struct bora_ros_endpoint endpoint; /* first, as the handle's `data` is taken for one */
    struct bora_ros_loans loans;
    filter_options filter; /* zero without one */
    rmw_subscription_t handle;
    bora_ros_name name;
};

static struct subscription *own(const rmw_subscription_t *subscription)
{
    return subscription->data;
}

/* A filter as Bora takes it, and a copy to keep. An empty expression means none. */
struct filter {
    const char *expression;
    const char *parameters[MAX_FILTER_PARAMETERS + 1];
    filter_options copy;
};

static rmw_ret_t prepare_filter(const filter_options *given, struct filter *filter)
{
    *filter = (struct filter){0};
    if (!given || !given->filter_expression || !*given->filter_expression)
        return RMW_RET_OK;
    REQUIRE(given->expression_parameters.size <= MAX_FILTER_PARAMETERS);
    filter->expression = given->filter_expression;
    for (size_t i = 0; i < given->expression_parameters.size; i++)
        filter->parameters[i] = given->expression_parameters.data[i];
    rcutils_allocator_t allocator = rcutils_get_default_allocator();
    return rmw_subscription_content_filter_options_copy(given, &allocator, &filter->copy);
}

static rmw_ret_t free_filter(filter_options *filter)
{
    rcutils_allocator_t allocator = rcutils_get_default_allocator();
    return rmw_subscription_content_filter_options_fini(filter, &allocator);
}

/* Keeps the copy, if Bora accepted the filter. */
static rmw_ret_t adopt_filter(struct subscription *subscription, struct filter *filter, int result)
{
    TRY(free_filter(result < 0 ? &filter->copy : &subscription->filter));
    TRY(rmw_bora_result(result));
    subscription->filter = filter->copy;
    subscription->handle.is_cft_enabled = filter->expression;
    return RMW_RET_OK;
}

/* rclcpp ends a loan when the callback returns, even if the program has kept the pointer. So loans
 * need the consent that later releases of rcl ask for themselves. */
static bool loans_are_allowed(void)
{
    const char *disabled = getenv("ROS_DISABLE_LOANED_MESSAGES");
    return disabled && strcmp(disabled, "0") == 0;
}

static rmw_ret_t open_subscription(struct subscription *subscription, const rmw_node_t *node,
                                   const rosidl_message_type_support_t *support, const char *name,
                                   const rmw_qos_profile_t *qos,
                                   const rmw_subscription_options_t *given)
{
    REQUIRE_MEMORY(subscription);
    REQUIRE(given && given->require_unique_network_flow_endpoints !=
                         RMW_UNIQUE_NETWORK_FLOW_ENDPOINTS_STRICTLY_REQUIRED);
    bora_ros_name hash;
    struct filter filter;
    struct bora_ros_endpoint_options options = {.role = BORA_ROS_TOPIC,
                                                .type_hash = hash,
                                                .ignore_local = given->ignore_local_publications};
    TRY(rmw_bora_endpoint_options(node, name, qos, &options));
    TRY(rmw_bora_message_type(support, &options.type, hash));
    TRY(prepare_filter(given->content_filter_options, &filter));
    options.filter = filter.expression;
    options.filter_parameters = filter.expression ? filter.parameters : NULL;

    pthread_mutex_init(&subscription->loans.lock, NULL);
    snprintf(subscription->name, sizeof subscription->name, "%s", name);
    subscription->handle = (rmw_subscription_t){
        rmw_bora_identifier, subscription, subscription->name, *given,
        .can_loan_messages = options.type->plan->in_place_size && loans_are_allowed()};
    subscription->handle.options.content_filter_options = NULL; /* the caller's may not last */
    return adopt_filter(subscription, &filter,
                        bora_ros_endpoint_open(&subscription->endpoint, &options));
}

rmw_subscription_t *rmw_create_subscription(const rmw_node_t *node,
                                            const rosidl_message_type_support_t *type_support,
                                            const char *topic_name,
                                            const rmw_qos_profile_t *qos_policies,
                                            const rmw_subscription_options_t *subscription_options)
{
    struct subscription *subscription = calloc(1, sizeof *subscription);
    if (open_subscription(subscription, node, type_support, topic_name, qos_policies,
                          subscription_options) == RMW_RET_OK)
        return &subscription->handle;
    free(subscription);
    return NULL;
}

rmw_ret_t rmw_destroy_subscription(rmw_node_t *node, rmw_subscription_t *subscription)
{
    REQUIRE_OURS(node);
    REQUIRE_OURS(subscription);
    bora_ros_loans_free(&own(subscription)->loans, subscription->data);
    bora_ros_endpoint_close(subscription->data);
    rmw_ret_t result = free_filter(&own(subscription)->filter);
    free(subscription->data);
    return result;
}

rmw_ret_t rmw_subscription_set_content_filter(rmw_subscription_t *subscription,
                                              const filter_options *options)
{
    REQUIRE_OURS(subscription);
    REQUIRE(options);
    struct filter filter;
    TRY(prepare_filter(options, &filter));
    int result = bora_reader_set_filter(own(subscription)->endpoint.reader, filter.expression,
                                        filter.expression ? filter.parameters : NULL);
    return adopt_filter(own(subscription), &filter, bora_ros_check(result));
}

rmw_ret_t rmw_subscription_get_content_filter(const rmw_subscription_t *subscription,
                                              rcutils_allocator_t *allocator,
                                              filter_options *options)
{
    REQUIRE_OURS(subscription);
    REQUIRE(allocator && options);
    if (!subscription->is_cft_enabled)
        return rmw_bora_fail(RMW_RET_ERROR, "the subscription has no content filter");
    *options = rmw_get_zero_initialized_content_filter_options();
    return rmw_subscription_content_filter_options_copy(&own(subscription)->filter, allocator,
                                                        options);
}

rmw_ret_t rmw_subscription_count_matched_publishers(const rmw_subscription_t *subscription,
                                                    size_t *publisher_count)
{
    REQUIRE_OURS(subscription);
    REQUIRE(publisher_count);
    *publisher_count = bora_reader_match_status(own(subscription)->endpoint.reader).matched;
    return RMW_RET_OK;
}

rmw_ret_t rmw_subscription_get_actual_qos(const rmw_subscription_t *subscription,
                                          rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(subscription);
    return rmw_bora_actual_qos(subscription->data, qos);
}

rmw_ret_t rmw_subscription_set_on_new_message_callback(rmw_subscription_t *subscription,
                                                       rmw_event_callback_t callback,
                                                       const void *user_data)
{
    REQUIRE_OURS(subscription);
    return rmw_bora_result(bora_ros_endpoint_set_callback(subscription->data, BORA_DATA_AVAILABLE,
                                                          callback, user_data));
}

static void describe(const struct bora_ros_endpoint *endpoint, const bora_sample_info *sample,
                     rmw_message_info_t *info)
{
    if (info)
        *info = (rmw_message_info_t){
            .source_timestamp =
                sample->source_time == BORA_TIMESTAMP_NONE ? 0 : sample->source_time,
            .received_timestamp = bora_ros_received_at(endpoint, sample),
            .publication_sequence_number = sample->sequence,
            .reception_sequence_number = RMW_MESSAGE_INFO_SEQUENCE_NUMBER_UNSUPPORTED,
            .publisher_gid = rmw_bora_gid(sample->writer),
        };
}

/* Fills `message`, or else `serialised`. */
static rmw_ret_t take(const rmw_subscription_t *subscription, void *message,
                      rmw_serialized_message_t *serialised, bool *taken, rmw_message_info_t *info)
{
    REQUIRE_OURS(subscription);
    REQUIRE(taken && (message || serialised));
    struct bora_ros_endpoint *endpoint = subscription->data;
    bora_loan loan;
    TRY(rmw_bora_taken(bora_ros_endpoint_take(endpoint, &loan), taken));
    if (!*taken)
        return RMW_RET_OK;
    rmw_ret_t result = RMW_RET_OK;
    if (message &&
        bora_ros_decode(endpoint->type->plan, NULL, loan.payload, loan.size, message) < 0)
        result = rmw_bora_fail(RMW_RET_ERROR, "a message could not be decoded");
    if (!message && (result = rmw_bora_reserve(serialised, loan.size)) == RMW_RET_OK)
        memcpy(serialised->buffer, loan.payload, loan.size);
    describe(endpoint, &loan.info, info);
    bora_return_loans(endpoint->reader, &loan, 1);
    *taken = result == RMW_RET_OK;
    return result;
}

rmw_ret_t rmw_take(const rmw_subscription_t *subscription, void *ros_message, bool *taken,
                   UNUSED rmw_subscription_allocation_t *allocation)
{
    return take(subscription, ros_message, NULL, taken, NULL);
}

rmw_ret_t rmw_take_with_info(const rmw_subscription_t *subscription, void *ros_message, bool *taken,
                             rmw_message_info_t *message_info,
                             UNUSED rmw_subscription_allocation_t *allocation)
{
    REQUIRE(message_info);
    return take(subscription, ros_message, NULL, taken, message_info);
}

rmw_ret_t rmw_take_serialized_message(const rmw_subscription_t *subscription,
                                      rmw_serialized_message_t *serialized_message, bool *taken,
                                      UNUSED rmw_subscription_allocation_t *allocation)
{
    return take(subscription, NULL, serialized_message, taken, NULL);
}

rmw_ret_t rmw_take_serialized_message_with_info(const rmw_subscription_t *subscription,
                                                rmw_serialized_message_t *serialized_message,
                                                bool *taken, rmw_message_info_t *message_info,
                                                UNUSED rmw_subscription_allocation_t *allocation)
{
    REQUIRE(message_info);
    return take(subscription, NULL, serialized_message, taken, message_info);
}

rmw_ret_t rmw_take_sequence(const rmw_subscription_t *subscription, size_t count,
                            rmw_message_sequence_t *message_sequence,
                            rmw_message_info_sequence_t *message_info_sequence, size_t *taken,
                            UNUSED rmw_subscription_allocation_t *allocation)
{
    REQUIRE_OURS(subscription);
    REQUIRE(message_sequence && message_info_sequence && taken);
    REQUIRE(count && count <= message_sequence->capacity &&
            count <= message_info_sequence->capacity);
    rmw_ret_t result = RMW_RET_OK;
    bool more = true;
    for (*taken = 0; *taken < count; ++*taken) {
        result = take(subscription, message_sequence->data[*taken], NULL, &more,
                      &message_info_sequence->data[*taken]);
        if (result != RMW_RET_OK || !more)
            break;
    }
    message_sequence->size = message_info_sequence->size = *taken;
    return result;
}

static rmw_ret_t require_loans(const rmw_subscription_t *subscription)
{
    REQUIRE_OURS(subscription);
    return subscription->can_loan_messages
               ? RMW_RET_OK
               : rmw_bora_fail(RMW_RET_UNSUPPORTED, "this subscription does not lend messages");
}

static rmw_ret_t take_loan(const rmw_subscription_t *subscription, void **message, bool *taken,
                           rmw_message_info_t *info)
{
    TRY(require_loans(subscription));
    REQUIRE(message && !*message && taken);
    bora_sample_info sample;
    TRY(rmw_bora_taken(
        bora_ros_loan_for_reading(&own(subscription)->loans, subscription->data, message, &sample),
        taken));
    describe(subscription->data, &sample, *taken ? info : NULL);
    return RMW_RET_OK;
}

rmw_ret_t rmw_take_loaned_message(const rmw_subscription_t *subscription, void **loaned_message,
                                  bool *taken, UNUSED rmw_subscription_allocation_t *allocation)
{
    return take_loan(subscription, loaned_message, taken, NULL);
}

rmw_ret_t rmw_take_loaned_message_with_info(const rmw_subscription_t *subscription,
                                            void **loaned_message, bool *taken,
                                            rmw_message_info_t *message_info,
                                            UNUSED rmw_subscription_allocation_t *allocation)
{
    REQUIRE(message_info);
    return take_loan(subscription, loaned_message, taken, message_info);
}

rmw_ret_t rmw_return_loaned_message_from_subscription(const rmw_subscription_t *subscription,
                                                      void *loaned_message)
{
    TRY(require_loans(subscription));
    REQUIRE(loaned_message);
    return rmw_bora_result(
        bora_ros_loan_end(&own(subscription)->loans, subscription->data, loaned_message, false));
}
