#!/bin/bash
# Builds and runs a user's program with the Meson and CMake recipes, taken from the manual.
# Usage: recipes.sh MANUAL BORA_IDL LIBRARY INCLUDE_DIR [COMPILER_FLAG]...
set -Eeuo pipefail
manual=$(realpath "$1") include=$(realpath "$4")
tools=$(dirname "$(realpath "$2")") libraries=$(dirname "$(realpath "$3")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
export PATH=$tools:$PATH PKG_CONFIG_PATH=$work LD_LIBRARY_PATH=$libraries CFLAGS="${*:5}"
printf '%s\n' 'Name: bora' 'Description: the build under test' 'Version: 0' \
    "Cflags: -I$include" "Libs: -L$libraries -lbora" >"$work/bora.pc"

recipe() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$manual" | sed '1d;$d'
}

mkdir -p "$work/my app"/idl/{base,robot/msg,robot/srv}
cd "$work/my app"
{ echo "project('app', 'c')" && recipe meson; } >meson.build
{ printf 'cmake_minimum_required(VERSION 3.20)\nproject(app C)\n' && recipe cmake; } >CMakeLists.txt
printf '#include "base/Header.idl"\nstruct Frame { Header header; string name; };' >idl/Frame.idl
echo 'struct Header { long time; };' >idl/base/Header.idl
echo 'float64 x' >idl/robot/msg/Pose.msg
printf 'Pose goal\n---\nbool reached\n' >idl/robot/srv/Reach.srv
cat >main.c <<'C'
#include <stdio.h>
#include "Frame.h"
#include "robot/srv/Reach.h"
int main(void)
{
    Frame frame = {.name = "abc"};
    printf("%zu %s\n", Frame_type.measure(&frame, BORA_XCDR1), robot_srv_Reach_Request_type.name);
}
C

meson setup by-meson
cmake -B by-cmake
expect_size() {
    ninja -C by-meson
    cmake --build by-cmake
    [ "$(by-meson/app)" = "$1 robot::srv::dds_::Reach_Request_" ]
    [ "$(by-cmake/app)" = "$1 robot::srv::dds_::Reach_Request_" ]
}
expect_size 16

# Frame.c holds a serialiser of Header, so it must be made again.
echo 'struct Header { long time; long count; };' >idl/base/Header.idl
expect_size 20
