/* Guard conditions, events and wait sets. */
#include "api/ros/rmw/glue.h"

#include "api/ros/core/service.h"
#include "api/ros/core/wait.h"

struct guard {
    rmw_guard_condition_t handle; /* its `data` is the bora_guard */
    struct bora_ros_context *context;
};

struct wait_set {
    rmw_wait_set_t handle;
    struct bora_ros_wait core;
};

static rmw_ret_t require_context(const rmw_context_t *context)
{
    REQUIRE_OURS(context);
    REQUIRE(context->impl);
    return RMW_RET_OK;
}

rmw_guard_condition_t *rmw_create_guard_condition(rmw_context_t *context)
{
    if (require_context(context) != RMW_RET_OK)
        return NULL;
    struct guard *guard = malloc(sizeof *guard);
    bora_guard *core = NULL;
    int result = guard ? bora_ros_check(bora_guard_create(context->impl->core->engine, &core))
                       : bora_ros_out_of_memory();
    if (rmw_bora_result(result) != RMW_RET_OK || !guard) {
        free(guard);
        return NULL;
    }
    *guard = (struct guard){{rmw_bora_identifier, core, context},
                            bora_ros_context_hold(context->impl->core)};
    return &guard->handle;
}

rmw_ret_t rmw_destroy_guard_condition(rmw_guard_condition_t *guard_condition)
{
    REQUIRE_OURS(guard_condition);
    struct guard *guard = (struct guard *)guard_condition;
    bora_guard_delete(guard->handle.data);
    bora_ros_context_release(guard->context);
    free(guard);
    return RMW_RET_OK;
}

rmw_ret_t rmw_trigger_guard_condition(const rmw_guard_condition_t *guard_condition)
{
    REQUIRE_OURS(guard_condition);
    return rmw_bora_result(bora_ros_check(bora_guard_set(guard_condition->data, true)));
}

static const struct {
    bora_status_kind status;
    bool of_publisher;
} events_of_ros[RMW_EVENT_INVALID] = {
    [RMW_EVENT_LIVELINESS_CHANGED] = {BORA_LIVELINESS_CHANGED},
    [RMW_EVENT_REQUESTED_DEADLINE_MISSED] = {BORA_REQUESTED_DEADLINE_MISSED},
    [RMW_EVENT_REQUESTED_QOS_INCOMPATIBLE] = {BORA_REQUESTED_INCOMPATIBLE_QOS},
    [RMW_EVENT_MESSAGE_LOST] = {BORA_SAMPLE_LOST},
    [RMW_EVENT_LIVELINESS_LOST] = {BORA_LIVELINESS_LOST, true},
    [RMW_EVENT_OFFERED_DEADLINE_MISSED] = {BORA_OFFERED_DEADLINE_MISSED, true},
    [RMW_EVENT_OFFERED_QOS_INCOMPATIBLE] = {BORA_OFFERED_INCOMPATIBLE_QOS, true},
#if SINCE_IRON
    [RMW_EVENT_SUBSCRIPTION_INCOMPATIBLE_TYPE] = {BORA_INCONSISTENT_TOPIC},
    [RMW_EVENT_SUBSCRIPTION_MATCHED] = {BORA_SUBSCRIPTION_MATCHED},
    [RMW_EVENT_PUBLISHER_INCOMPATIBLE_TYPE] = {BORA_INCONSISTENT_TOPIC, true},
    [RMW_EVENT_PUBLICATION_MATCHED] = {BORA_PUBLICATION_MATCHED, true},
#endif
};

static bora_status_kind status_of(const rmw_event_t *event)
{
    return events_of_ros[event->event_type].status;
}

static rmw_ret_t init_event(rmw_event_t *event, struct bora_ros_endpoint *endpoint,
                            rmw_event_type_t type)
{
    REQUIRE(event);
    if ((unsigned)type >= RMW_EVENT_INVALID || !events_of_ros[type].status ||
        events_of_ros[type].of_publisher != (endpoint->writer != NULL))
        return rmw_bora_fail(RMW_RET_UNSUPPORTED, "the endpoint has no such event");
    *event = (rmw_event_t){rmw_bora_identifier, endpoint, type};
    return RMW_RET_OK;
}

rmw_ret_t rmw_publisher_event_init(rmw_event_t *rmw_event, const rmw_publisher_t *publisher,
                                   rmw_event_type_t event_type)
{
    REQUIRE_OURS(publisher);
    return init_event(rmw_event, publisher->data, event_type);
}

rmw_ret_t rmw_subscription_event_init(rmw_event_t *rmw_event,
                                      const rmw_subscription_t *subscription,
                                      rmw_event_type_t event_type)
{
    REQUIRE_OURS(subscription);
    return init_event(rmw_event, subscription->data, event_type);
}

rmw_ret_t rmw_event_set_callback(rmw_event_t *event, rmw_event_callback_t callback,
                                 const void *user_data)
{
    REQUIRE_OURS(event);
    return rmw_bora_result(
        bora_ros_endpoint_set_callback(event->data, status_of(event), callback, user_data));
}

static rmw_qos_policy_kind_t policy_kind_of(bora_policy policy)
{
    return policy == BORA_POLICY_DURABILITY    ? RMW_QOS_POLICY_DURABILITY
           : policy == BORA_POLICY_DEADLINE    ? RMW_QOS_POLICY_DEADLINE
           : policy == BORA_POLICY_LIVELINESS  ? RMW_QOS_POLICY_LIVELINESS
           : policy == BORA_POLICY_RELIABILITY ? RMW_QOS_POLICY_RELIABILITY
                                               : RMW_QOS_POLICY_INVALID;
}

rmw_ret_t rmw_take_event(const rmw_event_t *event_handle, void *event_info, bool *taken)
{
    REQUIRE_OURS(event_handle);
    REQUIRE(event_info && taken);
    *taken = false;
    bora_status got;
    TRY(rmw_bora_result(
        bora_ros_endpoint_take_event(event_handle->data, status_of(event_handle), &got)));
    int32_t total = (int32_t)got.total, change = (int32_t)got.total_change;
#define GIVE(type, ...) (*(type *)event_info = (type){__VA_ARGS__})
    switch (status_of(event_handle)) {
    case BORA_LIVELINESS_CHANGED:
        GIVE(rmw_liveliness_changed_status_t, (int32_t)got.current, (int32_t)got.not_alive,
             got.current_change, got.not_alive_change);
        break;
    case BORA_REQUESTED_INCOMPATIBLE_QOS:
    case BORA_OFFERED_INCOMPATIBLE_QOS:
        GIVE(rmw_qos_incompatible_event_status_t, total, change, policy_kind_of(got.policy));
        break;
    case BORA_SAMPLE_LOST:
        GIVE(rmw_message_lost_status_t, got.total, (size_t)got.total_change);
        break;
#if SINCE_IRON
    case BORA_SUBSCRIPTION_MATCHED:
    case BORA_PUBLICATION_MATCHED:
        GIVE(rmw_matched_status_t, got.total, (size_t)got.total_change, got.current,
             got.current_change);
        break;
#endif
    default: /* the others all have this form */
        GIVE(rmw_liveliness_lost_status_t, total, change);
    }
    *taken = true;
    return RMW_RET_OK;
}

rmw_wait_set_t *rmw_create_wait_set(rmw_context_t *context, UNUSED size_t max_conditions)
{
    if (require_context(context) != RMW_RET_OK)
        return NULL;
    struct wait_set *set = malloc(sizeof *set);
    if (!set) {
        rmw_bora_result(bora_ros_out_of_memory());
        return NULL;
    }
    set->handle = (rmw_wait_set_t){rmw_bora_identifier, .data = &set->core};
    if (rmw_bora_result(bora_ros_wait_open(&set->core, context->impl->core)) == RMW_RET_OK)
        return &set->handle;
    bora_ros_wait_close(&set->core);
    free(set);
    return NULL;
}

rmw_ret_t rmw_destroy_wait_set(rmw_wait_set_t *wait_set)
{
    if (!wait_set)
        return rmw_bora_fail(RMW_RET_ERROR, "wait_set is null");
    REQUIRE_OURS(wait_set);
    bora_ros_wait_close(wait_set->data);
    free(wait_set);
    return RMW_RET_OK;
}

static bora_condition has_sample(void *endpoint)
{
    return (bora_condition){BORA_ENTITY(((struct bora_ros_endpoint *)endpoint)->reader),
                            .states = BORA_ANY_STATE};
}

static bora_condition has_call(void *end)
{
    return has_sample(&((struct bora_ros_service_end *)end)->in);
}

static bora_condition is_set(void *guard)
{
    return (bora_condition){guard};
}

static bora_condition has_changed(void *item)
{
    const rmw_event_t *event = item;
    return bora_ros_endpoint_event(event->data, status_of(event));
}

struct list {
    void **items;
    size_t count;
    bora_condition (*condition_of)(void *item);
};

#define LIST(given, items, count, condition_of) \
    ((given) ? (struct list){(given)->items, (given)->count, condition_of} : (struct list){0})

rmw_ret_t rmw_wait(rmw_subscriptions_t *subscriptions, rmw_guard_conditions_t *guard_conditions,
                   rmw_services_t *services, rmw_clients_t *clients, rmw_events_t *events,
                   rmw_wait_set_t *wait_set, const rmw_time_t *wait_timeout)
{
    REQUIRE_OURS(wait_set);
    struct bora_ros_wait *wait = wait_set->data;
    const struct list lists[] = {
        LIST(subscriptions, subscribers, subscriber_count, has_sample),
        LIST(guard_conditions, guard_conditions, guard_condition_count, is_set),
        LIST(services, services, service_count, has_call),
        LIST(clients, clients, client_count, has_call),
        LIST(events, events, event_count, has_changed),
    };
    const struct list *end = lists + sizeof lists / sizeof *lists;

    size_t count = 0;
    for (const struct list *list = lists; list < end; list++) {
        TRY(rmw_bora_result(bora_ros_wait_reserve(wait, count + list->count)));
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i])
                wait->wanted[count++] = list->condition_of(list->items[i]);
    }
    int result = bora_ros_wait_for(wait, count, rmw_bora_timeout(wait_timeout));
    size_t index = 0;
    for (const struct list *list = lists; list < end; list++)
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i] && !bora_ros_wait_is_ready(wait, index++))
                list->items[i] = NULL;
    return result == -ETIMEDOUT ? RMW_RET_TIMEOUT : rmw_bora_result(result);
}
