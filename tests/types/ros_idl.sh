#!/bin/bash
# ROS 2's own tool turns the messages into IDL. Bora must read the same types from both forms, and
# the code from that IDL must compile.
# Usage: ros_idl.sh BORA_IDL PRINT_ROS INCLUDE_DIR MESSAGE...
set -euo pipefail
bora_idl=$1 print_ros=$2 include=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Debian's python3-rosidl is installed for Debian's interpreter.
/usr/bin/python3 - "$work/idl" "$@" >/dev/null <<'PYTHON'
import sys
from pathlib import Path
from rosidl_adapter import convert_to_idl

for message in (Path(name).resolve() for name in sys.argv[2:]):
    package = message.parents[1]
    convert_to_idl(package, package.name, message.relative_to(package),
                   Path(sys.argv[1]) / package.name)
PYTHON

"$print_ros" "$work" "$@" | sort >"$work/from-msg"
"$print_ros" "$work/idl" "$work"/idl/*/msg/*.idl | sort >"$work/from-idl"
[ "$(grep -c 'struct ' "$work/from-msg")" -eq $# ]
diff "$work/from-msg" "$work/from-idl"

"$bora_idl" --ros -I "$work/idl" -o "$work/c" "$work"/idl/*/msg/*.idl
grep -q '"sensor_msgs::msg::dds_::Imu_"' "$work/c/sensor_msgs/msg/Imu.c"
# These two include the most, and so meet repeated typedefs.
cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$include" -I "$work/c" \
    "$work/c/nav_msgs/msg/Odometry.c" "$work/c/test_interface_files/msg/MultiNested.c"
