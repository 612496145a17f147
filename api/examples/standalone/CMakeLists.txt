cmake_minimum_required(VERSION 3.20)
project(greeter C)

find_package(Bora 0.1 REQUIRED)
add_executable(greeter greeter.c)
bora_target_idl(greeter greeting.idl)
target_link_libraries(greeter PRIVATE Bora::bora)
