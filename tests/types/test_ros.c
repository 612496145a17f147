#include "tests/types/support/bytes.h"

#include <bora/ros.h>
#include <wchar.h>

#include "robot_msgs/msg/HumanoidState.h"
#include "sensor_msgs/msg/Imu.h"
#include "sensor_msgs/msg/PointField.h"
#include "test_interface_files/msg/BoundedSequences.h"
#include "test_interface_files/msg/Empty.h"
#include "test_interface_files/msg/Strings.h"
#include "test_interface_files/msg/WStrings.h"

Test(ros, names)
{
    cr_expect_str_eq(sensor_msgs_msg_Imu_type.name, "sensor_msgs::msg::dds_::Imu_");
    cr_expect_eq(sensor_msgs_msg_PointField_Constants_FLOAT64, 8);

    char name[BORA_MAX_NAME + 1];
    cr_expect(bora_ros_topic_name("/imu/data_2", name) == 0 && strcmp(name, "rt/imu/data_2") == 0);
    cr_expect(bora_ros_topic_name("_x", name) == 0 && strcmp(name, "rt/_x") == 0);
    const char *const refused[] = {"", "/", "//a", "a//b", "a/", "/2d", "a/2", "~/a", "{n}", "a b"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        cr_expect_eq(bora_ros_topic_name(refused[i], name), -EINVAL, "%s", refused[i]);

    char longest[BORA_MAX_NAME] = {0};
    memset(longest, 'a', BORA_MAX_NAME - strlen("rt/"));
    cr_expect(bora_ros_topic_name(longest, name) == 0 && strlen(name) == BORA_MAX_NAME);
    longest[strlen(longest)] = 'a';
    cr_expect_eq(bora_ros_topic_name(longest, name), -EINVAL);
}

Test(ros, defaults)
{
    sensor_msgs_msg_Imu imu;
    cr_assert_eq(sensor_msgs_msg_Imu_init(&imu), 0);
    cr_expect(imu.orientation.w == 1 && imu.orientation.x == 0 && !*imu.header.frame_id);
    sensor_msgs_msg_Imu_free(&imu);

    test_interface_files_msg_Strings strings;
    cr_assert_eq(test_interface_files_msg_Strings_init(&strings), 0);
    cr_expect_str_eq(strings.string_value_default4, "Hello'world!");
    cr_expect_str_eq(strings.bounded_string_value_default5, "Hello\"world!");
    test_interface_files_msg_Strings_free(&strings);

    test_interface_files_msg_BoundedSequences lists;
    cr_assert_eq(test_interface_files_msg_BoundedSequences_init(&lists), 0);
    cr_assert(lists.int64_values_default._length == 3 && lists.string_values_default._length == 3);
    cr_expect_eq(lists.int64_values_default._buffer[2], INT64_MIN);
    cr_expect_str_eq(lists.string_values_default._buffer[1], "max value");
    test_interface_files_msg_BoundedSequences_free(&lists);

    test_interface_files_msg_WStrings wide;
    cr_assert_eq(test_interface_files_msg_WStrings_init(&wide), 0);
    cr_expect_eq(wcscmp(wide.wstring_value_default2, L"Hellö wörld!"), 0);
    test_interface_files_msg_WStrings_free(&wide);
}

Test(ros, an_empty_message_is_one_byte)
{
    bora_expect_encoding(&test_interface_files_msg_Empty_type, &(test_interface_files_msg_Empty){0},
                         BORA_XCDR1, BORA_BYTES("\0\1\0\3\0\0\0\0"));
}

Test(ros, the_humanoid_state_differs_in_memory_and_on_the_wire)
{
    robot_msgs_msg_HumanoidState state = {0};
    cr_expect_eq(sizeof state, 2092);
    cr_expect_eq(robot_msgs_msg_HumanoidState_type.measure(&state, BORA_XCDR1), 1956);
}
