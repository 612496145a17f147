/* Type supports, and serialising without an endpoint. */
#include "api/ros/rmw/glue.h"

#include <rosidl_typesupport_introspection_c/service_introspection.h>
#include <stdio.h>

static const struct {
    const char *identifier;
    const struct bora_ros_language *language;
} languages[] = {
    {"rosidl_typesupport_introspection_c", &bora_ros_c},
    {"rosidl_typesupport_introspection_cpp", &bora_ros_cxx},
};

#define LANGUAGE_COUNT (sizeof languages / sizeof *languages)

static rmw_ret_t refuse_support(void)
{
    rmw_bora_fail(RMW_RET_ERROR, "the type has no introspection type support, in C or C++");
    return RMW_RET_ERROR;
}

static rmw_ret_t write_hash(UNUSED const rosidl_message_type_support_t *support, bora_ros_name hash)
{
    *hash = '\0';
#if SINCE_IRON
    const rosidl_type_hash_t *value = support->get_type_hash_func(support);
    if (value->version == ROSIDL_TYPE_HASH_VERSION_UNSET)
        return RMW_RET_OK;
    rcutils_allocator_t allocator = rcutils_get_default_allocator();
    char *text;
    REQUIRE_MEMORY(rosidl_stringify_type_hash(value, allocator, &text) == RCUTILS_RET_OK);
    snprintf(hash, sizeof(bora_ros_name), "%s", text);
    allocator.deallocate(text, allocator.state);
#endif
    return RMW_RET_OK;
}

rmw_ret_t rmw_bora_message_type(const rosidl_message_type_support_t *support,
                                const struct bora_ros_type **type, bora_ros_name hash)
{
    REQUIRE(support);
    for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
        const rosidl_message_type_support_t *found =
            support->func(support, languages[i].identifier);
        if (found) {
            TRY(hash ? write_hash(found, hash) : RMW_RET_OK);
            return rmw_bora_result(bora_ros_type_get(found->data, languages[i].language, type));
        }
        rmw_reset_error();
    }
    return refuse_support();
}

rmw_ret_t rmw_bora_service_type(const rosidl_service_type_support_t *support, bool reply,
                                const struct bora_ros_type **type, bora_ros_name hash)
{
    REQUIRE(support);
    *hash = '\0';
    for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
        const rosidl_service_type_support_t *found =
            support->func(support, languages[i].identifier);
        if (found) {
#if SINCE_IRON
            TRY(write_hash(reply ? found->response_typesupport : found->request_typesupport, hash));
#endif
            const rosidl_typesupport_introspection_c__ServiceMembers *service = found->data;
            return rmw_bora_result(
                bora_ros_type_get(reply ? service->response_members_ : service->request_members_,
                                  languages[i].language, type));
        }
        rmw_reset_error();
    }
    return refuse_support();
}

const char *rmw_get_serialization_format(void)
{
    return "cdr";
}

rmw_ret_t rmw_bora_reserve(rmw_serialized_message_t *message, size_t size)
{
    if (message->buffer_capacity < size)
        TRY(rmw_serialized_message_resize(message, size));
    message->buffer_length = size;
    return RMW_RET_OK;
}

rmw_ret_t rmw_serialize(const void *ros_message, const rosidl_message_type_support_t *type_support,
                        rmw_serialized_message_t *serialized_message)
{
    REQUIRE(ros_message && serialized_message);
    const struct bora_ros_type *type = NULL;
    TRY(rmw_bora_message_type(type_support, &type, NULL));
    size_t size = bora_ros_measure(type->plan, NULL, ros_message);
    if (size == 0)
        return rmw_bora_fail(RMW_RET_ERROR,
                             "a string or sequence in the message is over its bound");
    TRY(rmw_bora_reserve(serialized_message, size));
    bora_ros_encode(type->plan, NULL, ros_message, serialized_message->buffer, size);
    return RMW_RET_OK;
}

rmw_ret_t rmw_deserialize(const rmw_serialized_message_t *serialized_message,
                          const rosidl_message_type_support_t *type_support, void *ros_message)
{
    REQUIRE(ros_message && serialized_message);
    const struct bora_ros_type *type = NULL;
    TRY(rmw_bora_message_type(type_support, &type, NULL));
    const uint8_t *payload = serialized_message->buffer;
    size_t size = serialized_message->buffer_length;
    if (bora_ros_decode(type->plan, NULL, payload, size, NULL) < 0)
        return rmw_bora_fail(RMW_RET_ERROR, "the bytes are not a message of that type");
    REQUIRE_MEMORY(bora_ros_decode(type->plan, NULL, payload, size, ros_message) == 0);
    return RMW_RET_OK;
}
