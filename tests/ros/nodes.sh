#!/bin/bash
# nodes.sh NODE SERVER_RMW CLIENT_RMW CLIENT_HOST: rclcpp nodes, of which the server is on host a.
# shellcheck source=tests/interop/lib.sh
source "$(dirname "$0")/../interop/lib.sh"
isolate "$@"
add_pair udp
node=$1 server=$2 client=$3 host=$4
unset ROS_DOMAIN_ID ROS_LOCALHOST_ONLY ROS_AUTOMATIC_DISCOVERY_RANGE ROS_STATIC_PEERS
export ROS_HOME=$work

# start_node ROLE HOST RMW
start_node() {
    start "$1" "$2" env RMW_IMPLEMENTATION="$3" "$node" "$1"
    await_line "$1" "^$3$"
}

start_node serve a "$server"
start_node use "$host" "$client"
await_line use '^ended'
finish use
stop serve
has_line serve '^ended' || fail "Ctrl-C did not end the server cleanly"

start_node serve a "$server"
start_node watch "$host" "$client"
await_line watch '^joined'
signal serve KILL
finish serve 137
await_line watch '^left'
finish watch
