/* Services and their clients. */
#include "api/ros/rmw/glue.h"

#include <stdio.h>

#include "api/ros/core/service.h"

struct end {
    struct bora_ros_service_end core; /* first, as a handle's `data` is taken for one */
    union {
        rmw_client_t client;
        rmw_service_t service;
    };
    bora_ros_name name;
};

static struct bora_ros_service_end *core(void *data)
{
    return data;
}

static rmw_ret_t open_end(struct end *end, bool server, const rmw_node_t *node,
                          const rosidl_service_type_support_t *support, const char *name,
                          const rmw_qos_profile_t *qos)
{
    REQUIRE_MEMORY(end);
    bora_ros_name request_hash, reply_hash;
    struct bora_ros_endpoint_options requests = {.role = BORA_ROS_REQUEST,
                                                 .writer = !server,
                                                 .type_hash = request_hash},
                                     replies = {.role = BORA_ROS_REPLY,
                                                .writer = server,
                                                .type_hash = reply_hash};
    TRY(rmw_bora_endpoint_options(node, name, qos, &requests));
    TRY(rmw_bora_endpoint_options(node, name, qos, &replies));
    TRY(rmw_bora_service_type(support, false, &requests.type, request_hash));
    TRY(rmw_bora_service_type(support, true, &replies.type, reply_hash));
    snprintf(end->name, sizeof end->name, "%s", name);
    if (server)
        end->service = (rmw_service_t){rmw_bora_identifier, end, end->name};
    else
        end->client = (rmw_client_t){rmw_bora_identifier, end, end->name};
    return rmw_bora_result(bora_ros_service_open(&end->core, requests, replies));
}

static struct end *create_end(bool server, const rmw_node_t *node,
                              const rosidl_service_type_support_t *support, const char *name,
                              const rmw_qos_profile_t *qos)
{
    struct end *end = calloc(1, sizeof *end);
    if (open_end(end, server, node, support, name, qos) == RMW_RET_OK)
        return end;
    free(end);
    return NULL;
}

static rmw_ret_t destroy_end(rmw_node_t *node, struct end *end)
{
    REQUIRE_OURS(node);
    bora_ros_service_close(&end->core);
    free(end);
    return RMW_RET_OK;
}

rmw_client_t *rmw_create_client(const rmw_node_t *node,
                                const rosidl_service_type_support_t *type_support,
                                const char *service_name, const rmw_qos_profile_t *qos_policies)
{
    struct end *end = create_end(false, node, type_support, service_name, qos_policies);
    return end ? &end->client : NULL;
}

rmw_service_t *rmw_create_service(const rmw_node_t *node,
                                  const rosidl_service_type_support_t *type_support,
                                  const char *service_name, const rmw_qos_profile_t *qos_profile)
{
    struct end *end = create_end(true, node, type_support, service_name, qos_profile);
    return end ? &end->service : NULL;
}

rmw_ret_t rmw_destroy_client(rmw_node_t *node, rmw_client_t *client)
{
    REQUIRE_OURS(client);
    return destroy_end(node, client->data);
}

rmw_ret_t rmw_destroy_service(rmw_node_t *node, rmw_service_t *service)
{
    REQUIRE_OURS(service);
    return destroy_end(node, service->data);
}

rmw_ret_t rmw_service_server_is_available(const rmw_node_t *node, const rmw_client_t *client,
                                          bool *is_available)
{
    if (!node || !client || !is_available)
        return rmw_bora_fail(RMW_RET_ERROR, "an argument is null");
    REQUIRE_OURS(node);
    REQUIRE_OURS(client);
    return rmw_bora_taken(bora_ros_server_is_ready(client->data), is_available);
}

rmw_ret_t rmw_send_request(const rmw_client_t *client, const void *ros_request,
                           int64_t *sequence_id)
{
    REQUIRE_OURS(client);
    REQUIRE(ros_request && sequence_id);
    return rmw_bora_result(bora_ros_send_request(client->data, ros_request, sequence_id));
}

rmw_ret_t rmw_send_response(const rmw_service_t *service, rmw_request_id_t *request_header,
                            void *ros_response)
{
    REQUIRE_OURS(service);
    REQUIRE(request_header && ros_response);
    bora_guid client;
    memcpy(&client, request_header->writer_guid, sizeof client);
    return rmw_bora_result(
        bora_ros_send_reply(service->data, client, request_header->sequence_number, ros_response));
}

static rmw_ret_t take(struct bora_ros_service_end *end, rmw_service_info_t *info, void *message,
                      bool *taken)
{
    REQUIRE(info && message && taken);
    struct bora_ros_call_info call;
    TRY(rmw_bora_taken(bora_ros_take_call(end, message, &call), taken));
    if (*taken) {
        *info = (rmw_service_info_t){
            call.sent_at, call.received_at, {.sequence_number = call.sequence}};
        memcpy(info->request_id.writer_guid, &call.client, sizeof call.client);
    }
    return RMW_RET_OK;
}

rmw_ret_t rmw_take_request(const rmw_service_t *service, rmw_service_info_t *request_header,
                           void *ros_request, bool *taken)
{
    REQUIRE_OURS(service);
    return take(service->data, request_header, ros_request, taken);
}

rmw_ret_t rmw_take_response(const rmw_client_t *client, rmw_service_info_t *request_header,
                            void *ros_response, bool *taken)
{
    REQUIRE_OURS(client);
    return take(client->data, request_header, ros_response, taken);
}

static rmw_ret_t set_callback(struct bora_ros_service_end *end, rmw_event_callback_t callback,
                              const void *user_data)
{
    return rmw_bora_result(
        bora_ros_endpoint_set_callback(&end->in, BORA_DATA_AVAILABLE, callback, user_data));
}

rmw_ret_t rmw_service_set_on_new_request_callback(rmw_service_t *service,
                                                  rmw_event_callback_t callback,
                                                  const void *user_data)
{
    REQUIRE_OURS(service);
    return set_callback(service->data, callback, user_data);
}

rmw_ret_t rmw_client_set_on_new_response_callback(rmw_client_t *client,
                                                  rmw_event_callback_t callback,
                                                  const void *user_data)
{
    REQUIRE_OURS(client);
    return set_callback(client->data, callback, user_data);
}

rmw_ret_t rmw_client_request_publisher_get_actual_qos(const rmw_client_t *client,
                                                      rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(client);
    return rmw_bora_actual_qos(&core(client->data)->out, qos);
}

rmw_ret_t rmw_client_response_subscription_get_actual_qos(const rmw_client_t *client,
                                                          rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(client);
    return rmw_bora_actual_qos(&core(client->data)->in, qos);
}

rmw_ret_t rmw_service_request_subscription_get_actual_qos(const rmw_service_t *service,
                                                          rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(service);
    return rmw_bora_actual_qos(&core(service->data)->in, qos);
}

rmw_ret_t rmw_service_response_publisher_get_actual_qos(const rmw_service_t *service,
                                                        rmw_qos_profile_t *qos)
{
    REQUIRE_OURS(service);
    return rmw_bora_actual_qos(&core(service->data)->out, qos);
}

#if SINCE_IRON
rmw_ret_t rmw_get_gid_for_client(const rmw_client_t *client, rmw_gid_t *gid)
{
    REQUIRE_OURS(client);
    REQUIRE(gid);
    *gid = rmw_bora_gid(core(client->data)->in.guid);
    return RMW_RET_OK;
}
#endif
