#!/bin/bash
# bora-idl --language c++: its options, its files, and that both compilers like its code.
# Usage: command.sh BORA_IDL SOURCE_ROOT
set -Eeuo pipefail
root=$(realpath "$2")
generate=("$(realpath "$1")" --language c++)
flags=(-Wall -Wextra -Wshadow -Wpedantic -Werror -fsyntax-only -I "$root/api/include"
    -I "$root/api/cxx/include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cd "$work"

code_compiles_cleanly() {
    "${generate[@]}" -o gen "$root"/tests/types/cxx/*.idl "$root"/tests/types/idl/{common,extras}.idl 2>said
    grep -qF 'names.idl:5:6: warning: the C++ name EINVAL is taken, so _cxx_EINVAL is used' said
    cat gen/names.cpp - >gen/use.cpp <<'CODE'
static_assert(Failure::NO_DATA != Failure::_cxx_EINVAL && size == 1);
int use(_cxx_time &time, _cxx_new::Type &type)
{
    return time.time() + time._cxx_delete() + time.value_() + type._cxx_Type();
}
CODE
    g++ -std=c++20 "${flags[@]}" gen/use.cpp
    clang++ -std=c++17 "${flags[@]}" gen/{use,classes,extras}.cpp
}

messages_become_classes() {
    local ros=$root/tests/types/ros
    "${generate[@]}" -I "$ros" -o ros "$ros"/{builtin_interfaces/msg/Time,std_msgs/msg/Header}.msg \
        "$ros"/sensor_msgs/msg/Point{Field,Cloud2}.msg
    cat ros/sensor_msgs/msg/PointCloud2.cpp - >ros/sensor_msgs/msg/use.cpp <<'CODE'
static_assert(sensor_msgs::msg::PointField_Constants::FLOAT32 == 7);
static_assert(std::string_view(bora::cxx::Type<std_msgs::msg::Header>::name) ==
              "std_msgs::msg::dds_::Header_");
CODE
    g++ -std=c++17 "${flags[@]}" -I ros ros/sensor_msgs/msg/use.cpp
}

options_of_idlc_are_taken() {
    local status=0
    mkdir -p idl/robot
    echo 'enum Mode { ON }; struct Part { Mode mode; }; @topic struct State { Part part; };' >idl/robot/State.idl
    "$1" -l cxx -o kept -I idl/robot -b idl -x mutable -n true -f case-sensitive \
        -Wno-implicit-extensibility -t --depfile kept/d idl/robot/State.idl
    grep -qF Extensibility::Mutable kept/robot/State.hpp
    [ "$(grep -c 'struct bora::cxx::Type<' kept/robot/State.hpp)" = 1 ]
    grep -q '^kept/robot/State.cpp: ' kept/d
    "${generate[@]}" -o flat -I idl -b idl/robot -x appendable idl/robot/State.idl
    grep -qF 'BORA_KIND_ENUM, BORA_IS_APPENDABLE' flat/State.cpp
    "${generate[@]}" -f string-template=text idl/robot/State.idl 2>said || status=$?
    [ "$status" = 2 ]
    grep -qF -- "-f cannot be 'string-template=text'" said
}

code_compiles_cleanly
messages_become_classes
options_of_idlc_are_taken "${generate[0]}"
