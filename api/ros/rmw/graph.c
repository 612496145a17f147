/* Queries of the graph. */
#include "api/ros/rmw/glue.h"

#include <rcutils/strdup.h>

#include <rmw/get_node_info_and_types.h>
#include <rmw/get_service_names_and_types.h>
#include <rmw/get_topic_endpoint_info.h>
#include <rmw/get_topic_names_and_types.h>
#include <rmw/sanity_checks.h>

#include "api/ros/core/listing.h"

static struct bora_ros_graph *graph_of(const rmw_node_t *node)
{
    return ((const struct rmw_bora_node *)node->data)->context->graph;
}

rmw_gid_t rmw_bora_gid(bora_guid guid)
{
    rmw_gid_t gid = {rmw_bora_identifier};
    memcpy(gid.data, &guid, sizeof guid);
    return gid;
}

rmw_ret_t rmw_compare_gids_equal(const rmw_gid_t *gid1, const rmw_gid_t *gid2, bool *result)
{
    REQUIRE_OURS(gid1);
    REQUIRE_OURS(gid2);
    REQUIRE(result);
    *result = memcmp(gid1->data, gid2->data, sizeof gid1->data) == 0;
    return RMW_RET_OK;
}

/* Copies one column of some rows. After a failure the array must still be finalised. */
static rmw_ret_t copy_column(const struct bora_ros_row *rows, size_t count, size_t column,
                             rcutils_allocator_t *allocator, rcutils_string_array_t *array)
{
    REQUIRE_MEMORY(rcutils_string_array_init(array, count, allocator) == RCUTILS_RET_OK);
    for (size_t i = 0; i < count; i++)
        REQUIRE_MEMORY(array->data[i] = rcutils_strdup(rows[i].columns[column], *allocator));
    return RMW_RET_OK;
}

static rmw_ret_t get_nodes(const rmw_node_t *node, rcutils_string_array_t **columns, size_t count)
{
    REQUIRE_OURS(node);
    for (size_t i = 0; i < count; i++)
        REQUIRE(rmw_check_zero_rmw_string_array(columns[i]) == RMW_RET_OK);
    rcutils_allocator_t allocator = rcutils_get_default_allocator();
    struct bora_ros_listing nodes;
    rmw_ret_t result = rmw_bora_result(bora_ros_list_nodes(graph_of(node), &nodes));
    for (size_t i = 0; i < count && result == RMW_RET_OK; i++)
        result = copy_column(nodes.rows, nodes.count, i, &allocator, columns[i]);
    bora_ros_listing_free(&nodes);
    for (size_t i = 0; i < count && result != RMW_RET_OK; i++)
        TRY(rcutils_string_array_fini(columns[i]));
    return result;
}

rmw_ret_t rmw_get_node_names(const rmw_node_t *node, rcutils_string_array_t *node_names,
                             rcutils_string_array_t *node_namespaces)
{
    return get_nodes(node, (rcutils_string_array_t *[]){node_names, node_namespaces}, 2);
}

rmw_ret_t rmw_get_node_names_with_enclaves(const rmw_node_t *node,
                                           rcutils_string_array_t *node_names,
                                           rcutils_string_array_t *node_namespaces,
                                           rcutils_string_array_t *enclaves)
{
    return get_nodes(node, (rcutils_string_array_t *[]){node_names, node_namespaces, enclaves}, 3);
}

static rmw_ret_t copy_names(const struct bora_ros_listing *listing, rcutils_allocator_t *allocator,
                            rmw_names_and_types_t *names)
{
    size_t count = 0;
    for (size_t row = 0; row < listing->count; row += bora_ros_rows_of_name(listing, row))
        count++;
    if (count)
        TRY(rmw_names_and_types_init(names, count, allocator));
    for (size_t i = 0, row = 0; i < count; row += names->types[i++].size) {
        REQUIRE_MEMORY(names->names.data[i] =
                           rcutils_strdup(listing->rows[row].columns[0], *allocator));
        TRY(copy_column(&listing->rows[row], bora_ros_rows_of_name(listing, row), 1, allocator,
                        &names->types[i]));
    }
    return RMW_RET_OK;
}

static rmw_ret_t get_names(const rmw_node_t *node, rcutils_allocator_t *allocator,
                           struct bora_ros_graph_query query, enum bora_ros_role role,
                           rmw_names_and_types_t *names)
{
    REQUIRE_OURS(node);
    REQUIRE(rcutils_allocator_is_valid(allocator));
    TRY(rmw_names_and_types_check_zero(names));
    struct bora_ros_listing listing;
    int listed = bora_ros_list_names(graph_of(node), &query, role, &listing);
    rmw_ret_t result = rmw_bora_result(listed);
    if (result == RMW_RET_OK)
        result = copy_names(&listing, allocator, names);
    bora_ros_listing_free(&listing);
    if (result != RMW_RET_OK && names->types)
        TRY(rmw_names_and_types_fini(names));
    return listed == -ENOENT ? RMW_RET_NODE_NAME_NON_EXISTENT : result;
}

static enum bora_ros_role topic_role(bool no_demangle)
{
    return no_demangle ? BORA_ROS_VERBATIM : BORA_ROS_TOPIC;
}

static const struct bora_ros_graph_query everything = {.writers = true, .readers = true};

rmw_ret_t rmw_get_topic_names_and_types(const rmw_node_t *node, rcutils_allocator_t *allocator,
                                        bool no_demangle,
                                        rmw_names_and_types_t *topic_names_and_types)
{
    return get_names(node, allocator, everything, topic_role(no_demangle), topic_names_and_types);
}

rmw_ret_t rmw_get_service_names_and_types(const rmw_node_t *node, rcutils_allocator_t *allocator,
                                          rmw_names_and_types_t *service_names_and_types)
{
    return get_names(node, allocator, everything, BORA_ROS_REQUEST, service_names_and_types);
}

static rmw_ret_t get_names_of(const rmw_node_t *node, rcutils_allocator_t *allocator,
                              const char *name, const char *namespace, bool writers,
                              enum bora_ros_role role, rmw_names_and_types_t *names)
{
    TRY(rmw_bora_check_node_name(name, namespace));
    struct bora_ros_graph_query query = {writers, !writers, .node = name,
                                         .node_namespace = namespace};
    return get_names(node, allocator, query, role, names);
}

rmw_ret_t rmw_get_publisher_names_and_types_by_node(const rmw_node_t *node,
                                                    rcutils_allocator_t *allocator,
                                                    const char *node_name,
                                                    const char *node_namespace, bool no_demangle,
                                                    rmw_names_and_types_t *topic_names_and_types)
{
    return get_names_of(node, allocator, node_name, node_namespace, true, topic_role(no_demangle),
                        topic_names_and_types);
}

rmw_ret_t rmw_get_subscriber_names_and_types_by_node(const rmw_node_t *node,
                                                     rcutils_allocator_t *allocator,
                                                     const char *node_name,
                                                     const char *node_namespace, bool no_demangle,
                                                     rmw_names_and_types_t *topic_names_and_types)
{
    return get_names_of(node, allocator, node_name, node_namespace, false, topic_role(no_demangle),
                        topic_names_and_types);
}

rmw_ret_t rmw_get_client_names_and_types_by_node(const rmw_node_t *node,
                                                 rcutils_allocator_t *allocator,
                                                 const char *node_name, const char *node_namespace,
                                                 rmw_names_and_types_t *service_names_and_types)
{
    return get_names_of(node, allocator, node_name, node_namespace, true, BORA_ROS_REQUEST,
                        service_names_and_types);
}

rmw_ret_t rmw_get_service_names_and_types_by_node(const rmw_node_t *node,
                                                  rcutils_allocator_t *allocator,
                                                  const char *node_name, const char *node_namespace,
                                                  rmw_names_and_types_t *service_names_and_types)
{
    return get_names_of(node, allocator, node_name, node_namespace, false, BORA_ROS_REQUEST,
                        service_names_and_types);
}

static int count_one(UNUSED const struct bora_ros_graph_entry *entry, void *count)
{
    ++*(size_t *)count;
    return 0;
}

static rmw_ret_t count_endpoints(const rmw_node_t *node, enum bora_ros_role role, const char *name,
                                 bool writers, size_t *count)
{
    REQUIRE_OURS(node);
    REQUIRE(count);
    TRY(rmw_bora_check_topic_name(name));
    bora_ros_name topic;
    TRY(rmw_bora_result(bora_ros_dds_topic(role, name, false, topic)));
    *count = 0;
    struct bora_ros_graph_query query = {writers, !writers, topic};
    return rmw_bora_result(bora_ros_graph_endpoints(graph_of(node), &query, count_one, count));
}

rmw_ret_t rmw_count_publishers(const rmw_node_t *node, const char *topic_name, size_t *count)
{
    return count_endpoints(node, BORA_ROS_TOPIC, topic_name, true, count);
}

rmw_ret_t rmw_count_subscribers(const rmw_node_t *node, const char *topic_name, size_t *count)
{
    return count_endpoints(node, BORA_ROS_TOPIC, topic_name, false, count);
}

#if SINCE_IRON
rmw_ret_t rmw_count_clients(const rmw_node_t *node, const char *service_name, size_t *count)
{
    return count_endpoints(node, BORA_ROS_REPLY, service_name, false, count);
}

rmw_ret_t rmw_count_services(const rmw_node_t *node, const char *service_name, size_t *count)
{
    return count_endpoints(node, BORA_ROS_REPLY, service_name, true, count);
}
#endif

struct gathering {
    rmw_topic_endpoint_info_array_t *infos;
    rcutils_allocator_t *allocator;
    enum bora_ros_role role;
    rmw_endpoint_type_t kind;
};

static int gather_info(const struct bora_ros_graph_entry *entry, void *context)
{
    const struct gathering *gathering = context;
    rmw_topic_endpoint_info_array_t *infos = gathering->infos;
    rcutils_allocator_t allocator = *gathering->allocator;
    rmw_topic_endpoint_info_t *info =
        allocator.reallocate(infos->info_array, (infos->size + 1) * sizeof *info, allocator.state);
    if (!info)
        return bora_ros_out_of_memory();
    infos->info_array = info;
    info += infos->size++;

    /* ROS's tools know these names for an endpoint of no node. */
    const char *bare = "_CREATED_BY_BARE_DDS_APP_";
    const struct bora_ros_node *owner = entry->owner;
    const char *name = owner ? owner->name : entry->of_ros ? "_NODE_NAME_UNKNOWN_" : bare;
    const char *namespace = owner           ? owner->namespace
                            : entry->of_ros ? "_NODE_NAMESPACE_UNKNOWN_"
                                            : bare;
    const bora_EndpointData *data = entry->data;
    bora_ros_name type;
    bora_ros_type_of(gathering->role, data->type_name, type);
    *info = (rmw_topic_endpoint_info_t){.node_name = rcutils_strdup(name, allocator),
                                        .node_namespace = rcutils_strdup(namespace, allocator),
                                        .topic_type = rcutils_strdup(type, allocator),
                                        .endpoint_type = gathering->kind,
                                        .qos_profile = rmw_bora_announced_qos(&data->qos)};
    memcpy(info->endpoint_gid, data->guid, sizeof data->guid);
#if SINCE_IRON
    bora_ros_name hash;
    bora_bytes user_data = {data->qos.user_data._buffer, data->qos.user_data._length};
    if (bora_ros_user_value(user_data, "typehash", hash) &&
        rosidl_parse_type_hash_string(hash, &info->topic_type_hash) != RCUTILS_RET_OK) {
        info->topic_type_hash = rosidl_get_zero_initialized_type_hash();
        rmw_reset_error();
    }
#endif
    return info->node_name && info->node_namespace && info->topic_type ? 0
                                                                       : bora_ros_out_of_memory();
}

static rmw_ret_t get_infos(const rmw_node_t *node, const char *name, struct gathering gathering)
{
    REQUIRE_OURS(node);
    REQUIRE(name && rcutils_allocator_is_valid(gathering.allocator));
    REQUIRE(rmw_topic_endpoint_info_array_check_zero(gathering.infos) == RMW_RET_OK);
    bora_ros_name topic;
    TRY(rmw_bora_result(bora_ros_dds_topic(gathering.role, name, false, topic)));
    bool writers = gathering.kind == RMW_ENDPOINT_PUBLISHER;
    struct bora_ros_graph_query query = {writers, !writers, topic, .find_owners = true};
    int result = bora_ros_graph_endpoints(graph_of(node), &query, gather_info, &gathering);
    if (result < 0)
        TRY(rmw_topic_endpoint_info_array_fini(gathering.infos, gathering.allocator));
    return rmw_bora_result(result);
}

rmw_ret_t rmw_get_publishers_info_by_topic(const rmw_node_t *node, rcutils_allocator_t *allocator,
                                           const char *topic_name, bool no_mangle,
                                           rmw_topic_endpoint_info_array_t *publishers_info)
{
    return get_infos(node, topic_name,
                     (struct gathering){publishers_info, allocator, topic_role(no_mangle),
                                        RMW_ENDPOINT_PUBLISHER});
}

rmw_ret_t rmw_get_subscriptions_info_by_topic(const rmw_node_t *node,
                                              rcutils_allocator_t *allocator,
                                              const char *topic_name, bool no_mangle,
                                              rmw_topic_endpoint_info_array_t *subscriptions_info)
{
    return get_infos(node, topic_name,
                     (struct gathering){subscriptions_info, allocator, topic_role(no_mangle),
                                        RMW_ENDPOINT_SUBSCRIPTION});
}
