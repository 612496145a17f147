#!/bin/bash
# ROS 2's own tool turns messages, services and actions into IDL. Bora must read the same types from
# both forms, they must be those that ROS 2's parser finds, and their code must compile.
# Usage: ros_idl.sh BORA_IDL PRINT_ROS INCLUDE_DIR MESSAGE...
set -euo pipefail
bora_idl=$1 print_ros=$2 include=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

shapes=$(dirname "$0")/ros
files=("$@" "$shapes/unique_identifier_msgs/msg/UUID.msg"
    /usr/share/test_interface_files/{srv/*.srv,action/*.action})

# Debian's python3-rosidl is installed for Debian's interpreter.
/usr/bin/python3 - "$work" "${files[@]}" >/dev/null <<'PYTHON'
import sys
from pathlib import Path
from rosidl_adapter import convert_to_idl
from rosidl_parser.definition import Action, IdlLocator, NamespacedType, Service
from rosidl_parser.parser import parse_idl_file


def wire_name(named):
    return '::'.join([*named.namespaces, 'dds_', named.name + '_'])


def pattern(message):
    """Matches the line that print-ros gives for it. Other types are compared through the IDL."""
    structure = message.structure
    package, kind = structure.namespaced_type.namespaces
    line = f'^module {package} . module {kind} .* struct {structure.namespaced_type.name}_ .'
    for member in structure.members:
        if isinstance(member.type, NamespacedType):
            line += ' ::' + wire_name(member.type)
        else:
            name = getattr(member.type, 'typename', '')
            line += ' ' + (name if name in ('boolean', 'int8') else '[^;]*')
        line += rf' {member.name}(\[[0-9]+\])?;( /\*[^*]*\*/)*'
    return line + ' };'


work = Path(sys.argv[1])
with open(work / 'patterns', 'w') as patterns:
    for file in (Path(name).resolve() for name in sys.argv[2:]):
        package = file.parents[1]
        idl = convert_to_idl(package, package.name, file.relative_to(package),
                             work / 'idl' / package.name)
        if file.suffix == '.msg':
            continue
        content = parse_idl_file(IdlLocator(idl.parent, Path(idl.name))).content
        services, messages = content.get_elements_of_type(Service), []
        for action in content.get_elements_of_type(Action):
            services += [action.send_goal_service, action.get_result_service]
            messages += [action.goal, action.result, action.feedback, action.feedback_message]
        for service in services:
            messages += [service.request_message, service.response_message]
        patterns.writelines(pattern(message) + '\n' for message in messages)
PYTHON

"$print_ros" "$shapes" "${files[@]}" | sort >"$work/from-msg"
"$print_ros" "$work/idl" "$work"/idl/*/*/*.idl | sort >"$work/from-idl"
diff "$work/from-msg" "$work/from-idl"
derived=$(wc -l <"$work/patterns")
[ "$derived" -ge 14 ]
[ "$(grep -c 'struct ' "$work/from-msg")" -eq $(($# + 1 + derived)) ]
[ "$(grep -cEf "$work/patterns" "$work/from-msg")" -eq "$derived" ]

# ROS 2 does not insist on includes.
sed -i '/^#include/d' "$work/idl/nav_msgs/msg/Odometry.idl"
"$bora_idl" --ros -I "$work/idl" -o "$work/c" "$work"/idl/*/*/*.idl
grep -q '"sensor_msgs::msg::dds_::Imu_"' "$work/c/sensor_msgs/msg/Imu.c"
grep -q '"test_interface_files::action::dds_::Fibonacci_SendGoal_Request_"' \
    "$work/c/test_interface_files/action/Fibonacci.c"
# The first two include the most, and so meet repeated typedefs.
cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$include" -I "$work/c" \
    "$work/c/nav_msgs/msg/Odometry.c" "$work/c/test_interface_files/msg/MultiNested.c" \
    "$work"/c/test_interface_files/{srv/Arrays.c,action/Fibonacci.c}
