/* Options, contexts and nodes. */
#include "api/ros/rmw/glue.h"

#include <rcutils/logging.h>
#include <rcutils/strdup.h>

rmw_ret_t rmw_init_options_init(rmw_init_options_t *options, rcutils_allocator_t allocator)
{
    REQUIRE(options && !options->implementation_identifier);
    REQUIRE(rcutils_allocator_is_valid(&allocator));
    rmw_init_options_t made = rmw_get_zero_initialized_init_options();
    made.implementation_identifier = rmw_bora_identifier;
    made.allocator = allocator;
    made.domain_id = RMW_DEFAULT_DOMAIN_ID;
    made.security_options = rmw_get_default_security_options();
#if SINCE_IRON
    TRY(rmw_discovery_options_init(&made.discovery_options, 0, &allocator));
#endif
    *options = made;
    return RMW_RET_OK;
}

rmw_ret_t rmw_init_options_fini(rmw_init_options_t *options)
{
    REQUIRE(options && options->implementation_identifier);
    REQUIRE_OURS(options);
    rcutils_allocator_t allocator = options->allocator;
    REQUIRE(rcutils_allocator_is_valid(&allocator));
    allocator.deallocate(options->enclave, allocator.state);
    rmw_ret_t result = rmw_security_options_fini(&options->security_options, &allocator);
#if SINCE_IRON
    if (options->discovery_options.static_peers && result == RMW_RET_OK)
        result = rmw_discovery_options_fini(&options->discovery_options);
#endif
    *options = rmw_get_zero_initialized_init_options();
    return result;
}

static rmw_ret_t copy_owned(const rmw_init_options_t *from, rmw_init_options_t *to)
{
    REQUIRE_MEMORY(!from->enclave || (to->enclave = rcutils_strdup(from->enclave, to->allocator)));
#if SINCE_IRON
    TRY(rmw_discovery_options_copy(&from->discovery_options, &to->allocator,
                                   &to->discovery_options));
#endif
    return rmw_security_options_copy(&from->security_options, &to->allocator,
                                     &to->security_options);
}

rmw_ret_t rmw_init_options_copy(const rmw_init_options_t *src, rmw_init_options_t *dst)
{
    REQUIRE(src && dst && src->implementation_identifier);
    REQUIRE_OURS(src);
    REQUIRE(!dst->implementation_identifier);
    REQUIRE(rcutils_allocator_is_valid(&src->allocator));
    rmw_init_options_t copy = *src;
    copy.enclave = NULL;
    copy.security_options = rmw_get_zero_initialized_security_options();
#if SINCE_IRON
    copy.discovery_options = rmw_get_zero_initialized_discovery_options();
#endif
    rmw_ret_t result = copy_owned(src, &copy);
    if (result == RMW_RET_OK)
        *dst = copy;
    else
        TRY(rmw_init_options_fini(&copy));
    return result;
}

static void on_log(bora_log_level level, const char *line, UNUSED void *context)
{
    int severity = level == BORA_LOG_INFO ? RCUTILS_LOG_SEVERITY_INFO : RCUTILS_LOG_SEVERITY_WARN;
    RCUTILS_LOGGING_AUTOINIT;
    rcutils_log(NULL, severity, rmw_bora_identifier, "%s", line);
}

rmw_ret_t rmw_set_log_severity(rmw_log_severity_t severity)
{
    return rcutils_logging_set_logger_level(rmw_bora_identifier, (int)severity) == RCUTILS_RET_OK
               ? RMW_RET_OK
               : RMW_RET_ERROR;
}

static rmw_ret_t choose_settings(const rmw_init_options_t *options,
                                 struct bora_ros_settings *settings)
{
    bool localhost_only = options->localhost_only == RMW_LOCALHOST_ONLY_ENABLED;
    bora_ros_settings_init(settings, localhost_only ? BORA_ROS_LOCALHOST : BORA_ROS_SUBNET);
#if SINCE_IRON
    const rmw_discovery_options_t *discovery = &options->discovery_options;
    if (localhost_only)
        return RMW_RET_OK;
    if (discovery->automatic_discovery_range == RMW_AUTOMATIC_DISCOVERY_RANGE_OFF)
        bora_ros_settings_init(settings, BORA_ROS_NOBODY);
    if (discovery->automatic_discovery_range == RMW_AUTOMATIC_DISCOVERY_RANGE_LOCALHOST)
        bora_ros_settings_init(settings, BORA_ROS_LOCALHOST);
    for (size_t i = 0; i < discovery->static_peers_count; i++) {
        int result = bora_ros_settings_add_peer(settings, discovery->static_peers[i].peer_address);
        if (result == -ENOENT)
            on_log(BORA_LOG_WARNING, bora_ros_last_error(), NULL);
        else
            TRY(rmw_bora_result(result));
    }
#endif
    return RMW_RET_OK;
}

static rmw_ret_t start(const rmw_init_options_t *options, rmw_context_t *context)
{
    if (options->security_options.enforce_security == RMW_SECURITY_ENFORCEMENT_ENFORCE)
        return rmw_bora_fail(RMW_RET_ERROR, "ROS_SECURITY_STRATEGY is Enforce, but rmw_bora has no "
                                            "security");
    if (options->security_options.security_root_path)
        on_log(BORA_LOG_WARNING, "the keystore is not used: rmw_bora has no security", NULL);
    context->actual_domain_id =
        options->domain_id == RMW_DEFAULT_DOMAIN_ID ? 0 : options->domain_id;
    REQUIRE(context->actual_domain_id <= UINT32_MAX);
    struct bora_ros_context_options creating = {.domain = (uint32_t)context->actual_domain_id,
                                                .enclave = options->enclave,
                                                .gid_size = RMW_GID_STORAGE_SIZE,
                                                .on_log = on_log};
    TRY(choose_settings(options, &creating.settings));
    TRY(rmw_init_options_copy(options, &context->options));
    REQUIRE_MEMORY(context->impl = calloc(1, sizeof *context->impl));
    return rmw_bora_result(bora_ros_context_create(&creating, &context->impl->core));
}

static rmw_ret_t clear(rmw_context_t *context)
{
    if (context->impl && context->impl->core)
        bora_ros_context_release(context->impl->core);
    free(context->impl);
    rmw_ret_t result = context->options.implementation_identifier
                           ? rmw_init_options_fini(&context->options)
                           : RMW_RET_OK;
    *context = rmw_get_zero_initialized_context();
    return result;
}

rmw_ret_t rmw_init(const rmw_init_options_t *options, rmw_context_t *context)
{
    REQUIRE(options && context && options->implementation_identifier);
    REQUIRE_OURS(options);
    REQUIRE(options->enclave && !context->implementation_identifier);
    *context = rmw_get_zero_initialized_context();
    context->instance_id = options->instance_id;
    context->implementation_identifier = rmw_bora_identifier;
    rmw_ret_t result = start(options, context);
    if (result != RMW_RET_OK)
        clear(context);
    return result;
}

rmw_ret_t rmw_shutdown(rmw_context_t *context)
{
    REQUIRE(context && context->impl);
    REQUIRE_OURS(context);
    context->impl->shut_down = true;
    return RMW_RET_OK;
}

rmw_ret_t rmw_context_fini(rmw_context_t *context)
{
    REQUIRE(context && context->impl);
    REQUIRE_OURS(context);
    REQUIRE(context->impl->shut_down);
    return clear(context);
}

static rmw_ret_t create_node(rmw_context_t *context, const char *name, const char *namespace,
                             rmw_node_t **created)
{
    REQUIRE_OURS(context);
    REQUIRE(context->impl && !context->impl->shut_down);
    TRY(rmw_bora_check_node_name(name, namespace));
    struct bora_ros_context *core = context->impl->core;
    struct rmw_bora_node *node = calloc(1, sizeof *node);
    REQUIRE_MEMORY(node);
    int result = bora_ros_graph_add_node(core->graph, name, namespace, &node->core);
    if (result < 0) {
        free(node);
        return rmw_bora_result(result);
    }
    node->context = bora_ros_context_hold(core);
    node->graph_changed =
        (rmw_guard_condition_t){rmw_bora_identifier, core->graph_changed, context};
    node->handle =
        (rmw_node_t){rmw_bora_identifier, node, node->core->name, node->core->namespace, context};
    *created = &node->handle;
    return RMW_RET_OK;
}

rmw_node_t *rmw_create_node(rmw_context_t *context, const char *name, const char *namespace_)
{
    rmw_node_t *node = NULL;
    create_node(context, name, namespace_, &node);
    return node;
}

rmw_ret_t rmw_destroy_node(rmw_node_t *node)
{
    REQUIRE_OURS(node);
    struct rmw_bora_node *own = node->data;
    int result = bora_ros_graph_remove_node(own->context->graph, own->core);
    bora_ros_context_release(own->context);
    free(own);
    return rmw_bora_result(result);
}

const rmw_guard_condition_t *rmw_node_get_graph_guard_condition(const rmw_node_t *node)
{
    if (node && node->implementation_identifier == rmw_bora_identifier)
        return &((const struct rmw_bora_node *)node->data)->graph_changed;
    rmw_bora_fail(RMW_RET_ERROR, "node is not one of rmw_bora's");
    return NULL;
}
