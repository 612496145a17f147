cmake_minimum_required(VERSION 3.16)
project(bora_ros_test_node C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(ament_cmake REQUIRED)
find_package(rclcpp REQUIRED)
find_package(rclcpp_action REQUIRED)
find_package(test_msgs REQUIRED)

add_executable(node node.cpp)
ament_target_dependencies(node rclcpp rclcpp_action test_msgs)
