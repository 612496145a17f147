/* The optional parts of rmw that rmw_bora lacks, as rmw_cyclonedds_cpp does. */
#include "api/ros/rmw/glue.h"

#include <rmw/get_network_flow_endpoints.h>
#if SINCE_IRON
#include <rmw/dynamic_message_type_support.h>
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

#define UNSUPPORTED(name, ...)                                              \
    rmw_ret_t name(__VA_ARGS__)                                             \
    {                                                                       \
        return rmw_bora_fail(RMW_RET_UNSUPPORTED, "rmw_bora lacks " #name); \
    }

typedef const rosidl_message_type_support_t *type_support;
typedef const rosidl_runtime_c__Sequence__bound *bounds;

UNSUPPORTED(rmw_get_serialized_message_size, type_support t, bounds b, size_t *s)
UNSUPPORTED(rmw_init_publisher_allocation, type_support t, bounds b, rmw_publisher_allocation_t *a)
UNSUPPORTED(rmw_fini_publisher_allocation, rmw_publisher_allocation_t *a)
UNSUPPORTED(rmw_init_subscription_allocation, type_support t, bounds b,
            rmw_subscription_allocation_t *a)
UNSUPPORTED(rmw_fini_subscription_allocation, rmw_subscription_allocation_t *a)
UNSUPPORTED(rmw_publisher_get_network_flow_endpoints, const rmw_publisher_t *p,
            rcutils_allocator_t *a, rmw_network_flow_endpoint_array_t *e)
UNSUPPORTED(rmw_subscription_get_network_flow_endpoints, const rmw_subscription_t *s,
            rcutils_allocator_t *a, rmw_network_flow_endpoint_array_t *e)
#if SINCE_IRON
UNSUPPORTED(rmw_take_dynamic_message, const rmw_subscription_t *s,
            rosidl_dynamic_typesupport_dynamic_data_t *d, bool *t, rmw_subscription_allocation_t *a)
UNSUPPORTED(rmw_take_dynamic_message_with_info, const rmw_subscription_t *s,
            rosidl_dynamic_typesupport_dynamic_data_t *d, bool *t, rmw_message_info_t *i,
            rmw_subscription_allocation_t *a)
UNSUPPORTED(rmw_serialization_support_init, const char *n, rcutils_allocator_t *a,
            rosidl_dynamic_typesupport_serialization_support_t *s)
#endif

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
