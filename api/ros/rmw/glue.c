#include "api/ros/rmw/glue.h"

#include <rmw/features.h>
#include <rmw/validate_full_topic_name.h>
#include <rmw/validate_namespace.h>
#include <rmw/validate_node_name.h>

const char rmw_bora_identifier[] = "rmw_bora";

const char *rmw_get_implementation_identifier(void)
{
    return rmw_bora_identifier;
}

bool rmw_feature_supported(rmw_feature_t feature)
{
    return feature == RMW_FEATURE_MESSAGE_INFO_PUBLICATION_SEQUENCE_NUMBER;
}

rmw_ret_t rmw_bora_fail(rmw_ret_t code, const char *cause)
{
    rmw_reset_error();
    RMW_SET_ERROR_MSG(cause);
    return code;
}

rmw_ret_t rmw_bora_result(int result)
{
    if (result >= 0)
        return RMW_RET_OK;
    return rmw_bora_fail(result == -ENOMEM      ? RMW_RET_BAD_ALLOC
                         : result == -ETIMEDOUT ? RMW_RET_TIMEOUT
                                                : RMW_RET_ERROR,
                         bora_ros_last_error());
}

rmw_ret_t rmw_bora_taken(int result, bool *taken)
{
    *taken = result > 0;
    return rmw_bora_result(result);
}

static rmw_ret_t refuse_name(const char *flaw)
{
    return flaw ? rmw_bora_fail(RMW_RET_INVALID_ARGUMENT, flaw) : RMW_RET_OK;
}

rmw_ret_t rmw_bora_check_topic_name(const char *name)
{
    int verdict;
    TRY(rmw_validate_full_topic_name(name, &verdict, NULL));
    return refuse_name(rmw_full_topic_name_validation_result_string(verdict));
}

rmw_ret_t rmw_bora_check_node_name(const char *name, const char *namespace)
{
    int verdict;
    TRY(rmw_validate_node_name(name, &verdict, NULL));
    TRY(refuse_name(rmw_node_name_validation_result_string(verdict)));
    TRY(rmw_validate_namespace(namespace, &verdict, NULL));
    return refuse_name(rmw_namespace_validation_result_string(verdict));
}
