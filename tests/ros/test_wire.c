/* ROS's messages, names and `ros_discovery_info` as bytes. */
#include <criterion/criterion.h>
#include <errno.h>
#include <rosidl_runtime_c/string_functions.h>
#include <stdlib.h>

#include "api/ros/core/discovery_info.h"
#include "api/ros/core/type.h"
#include "reference.h"
#include "tests/ros/messages.h"

static const struct bora_ros_plan *plan_of(const bora_ros_members *members)
{
    const struct bora_ros_type *type;
    cr_assert_eq(bora_ros_type_get(members, &bora_ros_c, &type), 0);
    return type->plan;
}

static struct point path[4] = {{1, 2, {3, 4}}, {5, 6, {7, 8}}};
static const struct everything sample = {9,
                                         {0.5, -1, {2, 3}},
                                         {1, -2, 3},
                                         -77,
                                         {"arm", 3, 4},
                                         {path, 2, 4},
                                         {{1, true, 2}, {3, false, 4}}};

static size_t encode(const struct everything *message, uint8_t payload[256])
{
    const struct bora_ros_plan *plan = plan_of(&everything_members);
    size_t size = bora_ros_measure(plan, NULL, message);
    cr_assert(size > 0 && size <= 256);
    memset(payload, 0xee, 256);
    bora_ros_encode(plan, NULL, message, payload, size);
    return size;
}

Test(message, has_the_bytes_that_the_idl_compiler_gives)
{
    reference_Point points[] = {{1, 2, {3, 4}}, {5, 6, {7, 8}}};
    reference_Everything same = {9,
                                 {0.5, -1, {2, 3}},
                                 {1, -2, 3},
                                 -77,
                                 "arm",
                                 {2, 2, points},
                                 {{1, true, 2}, {3, false, 4}}};
    uint8_t ours[256], theirs[256];
    size_t size = encode(&sample, ours);
    cr_assert_eq(size, reference_Everything_type.measure(&same, BORA_XCDR1));
    reference_Everything_type.encode(&same, BORA_XCDR1, theirs, size, NULL);
    cr_assert_arr_eq(ours, theirs, size);
}

Test(message, is_decoded_into_new_and_into_used_storage)
{
    struct everything decoded = {0}, shorter = sample;
    shorter.path.size = 1;
    shorter.name = (rosidl_runtime_c__String){"a", 1, 2};
    const struct everything *messages[] = {&sample, &shorter, &sample};
    for (size_t i = 0; i < 3; i++) {
        uint8_t first[256], second[256];
        size_t size = encode(messages[i], first);
        cr_assert_eq(bora_ros_decode(plan_of(&everything_members), NULL, first, size, &decoded), 0);
        cr_assert_str_eq(decoded.name.data, messages[i]->name.data);
        cr_assert_eq(encode(&decoded, second), size);
        cr_assert_arr_eq(first, second, size);
    }
    rosidl_runtime_c__String__fini(&decoded.name);
    free(decoded.path.data);
}

Test(message, is_refused_if_cut_short_or_over_a_bound)
{
    const struct bora_ros_plan *plan = plan_of(&everything_members);
    uint8_t payload[256];
    size_t size = encode(&sample, payload);
    for (size_t cut = 0; cut < size; cut++)
        cr_assert_eq(bora_ros_decode(plan, NULL, payload, cut, NULL), -EBADMSG);
    payload[size - 7] = 2; /* the last bool */
    cr_assert_eq(bora_ros_decode(plan, NULL, payload, size, NULL), -EBADMSG);

    struct everything long_path = sample, long_name = sample;
    long_path.path.size = 4;
    long_name.name = (rosidl_runtime_c__String){"123456789", 9, 10};
    cr_assert_eq(bora_ros_measure(plan, NULL, &long_path), 0);
    cr_assert_eq(bora_ros_measure(plan, NULL, &long_name), 0);
}

Test(message, of_numbers_is_one_run_and_can_be_big_endian)
{
    const struct bora_ros_plan *plan = plan_of(&point_members);
    cr_assert_eq(plan->steps[0].run_size, sizeof(struct point));
    const uint8_t payload[28] = {[4] = 0x3f, 0xf0,        [12] = 0x40, [20] = 0x40,
                                 0x40,       [24] = 0x40, 0x80};
    struct point point;
    cr_assert_eq(bora_ros_decode(plan, NULL, payload, sizeof payload, &point), 0);
    cr_assert(point.x == 1 && point.y == 2 && point.weight[0] == 3 && point.weight[1] == 4);
}

Test(message, built_in_place_sends_no_old_bytes)
{
    const struct bora_ros_plan *plan = plan_of(&padded_members);
    uint8_t payload[12];
    cr_assert_eq(bora_ros_in_place_room(plan), sizeof payload);
    memset(payload, 7, sizeof payload);
    cr_assert_eq(bora_ros_finish_in_place(plan, payload), sizeof payload);
    cr_assert_arr_eq(payload, "\0\1\0\0\7\1\0\0\7\7\7\7", sizeof payload);
    cr_assert_eq(plan_of(&everything_members)->in_place_size, 0);
}

Test(names, go_to_dds_and_back)
{
    bora_ros_name dds, name;
    cr_assert_eq(bora_ros_dds_topic(BORA_ROS_REQUEST, "/arm/grip", false, dds), 0);
    cr_assert_str_eq(dds, "rq/arm/gripRequest");
    cr_assert(bora_ros_topic_of(BORA_ROS_REQUEST, dds, name));
    cr_assert_str_eq(name, "/arm/grip");
    cr_assert_not(bora_ros_topic_of(BORA_ROS_TOPIC, dds, name));
    cr_assert_not(bora_ros_topic_of(BORA_ROS_TOPIC, "rtk", name));

    cr_assert_eq(bora_ros_dds_type("arm__srv", "Grip_Response", dds), 0);
    cr_assert_str_eq(dds, "arm::srv::dds_::Grip_Response_");
    bora_ros_type_of(BORA_ROS_REPLY, dds, name);
    cr_assert_str_eq(name, "arm/srv/Grip");
    bora_ros_type_of(BORA_ROS_TOPIC, "plain::Type_", name);
    cr_assert_str_eq(name, "plain::Type_");
}

Test(names, are_found_in_user_data)
{
    const char text[] = "clientid=1.2;subtypehash=no;typehash=RIHS01_ab;";
    bora_bytes data = {text, strlen(text)};
    bora_ros_name value;
    cr_assert(bora_ros_user_value(data, "typehash", value));
    cr_assert_str_eq(value, "RIHS01_ab");
    cr_assert_not(bora_ros_user_value(data, "client", value));
    cr_assert_not(bora_ros_user_value((bora_bytes){0}, "enclave", value));
}

Test(discovery_info, is_read_with_either_size_of_id)
{
    bora_guid participant = {{1, 2, 3}}, writer = {{1, 2, 3, [15] = 3}};
    struct bora_ros_node node = {.name = "arm", .namespace = "/", .writers = {&writer, 1}}, *read;
    for (size_t gid_size = 16; gid_size <= 24; gid_size += 8) {
        uint8_t payload[128];
        size_t size = bora_ros_encode_nodes(participant, NULL, gid_size, payload);
        cr_assert_eq(bora_ros_decode_nodes(participant, payload, size, &read), 0);
        cr_assert_null(read);

        size = bora_ros_encode_nodes(participant, &node, gid_size, payload);
        cr_assert_eq(size, 32 + 2 * gid_size);
        cr_assert_eq(bora_ros_decode_nodes(writer, payload, size, &read), -EBADMSG);
        cr_assert_eq(bora_ros_decode_nodes(participant, payload, size - 1, &read), -EBADMSG);
        cr_assert_eq(bora_ros_decode_nodes(participant, payload, size, &read), 0);
        cr_assert_str_eq(read->name, "arm");
        cr_assert(read->readers.count == 0 && read->writers.count == 1 && !read->next);
        cr_assert_arr_eq(read->writers.items, &writer, sizeof writer);
        bora_ros_nodes_free(read);
    }
}
