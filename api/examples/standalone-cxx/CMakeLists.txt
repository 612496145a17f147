cmake_minimum_required(VERSION 3.20)
project(greeter CXX)

find_package(Bora 0.1 REQUIRED)
add_executable(greeter greeter.cpp)
bora_target_idl(greeter greeting.idl LANGUAGE CXX)
target_link_libraries(greeter PRIVATE Bora::cxx)
