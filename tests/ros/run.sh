#!/bin/bash
# What `scripts/test ros` runs: builds rmw_bora and a node with colcon, in the ROS 2 that is sourced,
# runs the nodes against each other middleware that it has, and tidies the glue.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

[[ ${AMENT_PREFIX_PATH:-} ]] || die "source a ROS 2 that has rclcpp_action and test_msgs first"
install_packages "$lists"/*.build "$lists"/{interop.test,lint.tools}
workspace=$builds/build-ros
mkdir -p "$workspace"
cd "$workspace"

heading "Building"
quietly colcon build --merge-install --base-paths "$root" "$root/tests/ros/nodes" \
    --cmake-args -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
set +u
# shellcheck disable=SC1091 # colcon has just written it
source install/local_setup.bash
set -u

passed=0 failed=0
count() {
    if "$@"; then ((++passed)); else ((++failed)); fi
}

pairs=("rmw_bora rmw_bora a" "rmw_bora rmw_bora b")
for other in rmw_cyclonedds_cpp rmw_fastrtps_cpp; do
    for prefix in ${AMENT_PREFIX_PATH//:/ }; do
        [[ ! -e $prefix/lib/lib$other.so ]] || pairs+=("rmw_bora $other b" "$other rmw_bora b")
    done
done
for pair in "${pairs[@]}"; do
    heading "Server, client and its host: $pair"
    # shellcheck disable=SC2086 # it has several words
    count "$root/tests/ros/nodes.sh" "$workspace/build/bora_ros_test_node/node" $pair
done

heading clang-tidy
count clang-tidy -p build/rmw_bora --quiet "$root"/api/ros/rmw/*.c
count clang-tidy -p build/bora_ros_test_node --quiet "$root/tests/ros/nodes/node.cpp"

echo "$passed passed, $failed failed"
((failed == 0))
