# The colcon package. It builds Bora too, into the same prefix, unless BORA_PREFIX names one.
cmake_minimum_required(VERSION 3.16)
project(rmw_bora C CXX)

set(BORA_PREFIX "" CACHE PATH "An installation of this version of Bora, with its library in lib")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. REALPATH)

set(dependencies
  rcutils rmw rosidl_runtime_c rosidl_typesupport_introspection_c rosidl_typesupport_introspection_cpp)
foreach(package ament_cmake ${dependencies})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS core/*.c core/*.cpp rmw/*.c)
add_library(rmw_bora SHARED ${sources})

if(NOT BORA_PREFIX)
  set(BORA_PREFIX ${CMAKE_CURRENT_BINARY_DIR}/bora-prefix)
  include(ExternalProject)
  ExternalProject_Add(bora
    SOURCE_DIR ${root}
    CONFIGURE_COMMAND meson setup --prefix ${BORA_PREFIX} --libdir lib <BINARY_DIR> <SOURCE_DIR>
    BUILD_COMMAND ninja
    INSTALL_COMMAND meson install --quiet --only-changed
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS ${BORA_PREFIX}/lib/libbora.so)
  add_dependencies(rmw_bora bora)
  install(DIRECTORY ${BORA_PREFIX}/lib/ DESTINATION lib FILES_MATCHING PATTERN "libbora.so*")
  install(PROGRAMS ${BORA_PREFIX}/bin/bora DESTINATION bin)
endif()

set_target_properties(rmw_bora PROPERTIES C_STANDARD 11 CXX_STANDARD 17
  INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(rmw_bora PRIVATE _GNU_SOURCE)
target_compile_options(rmw_bora PRIVATE -Wall -Wextra -Wno-missing-field-initializers
  -fno-semantic-interposition)
target_include_directories(rmw_bora PRIVATE ${root} ${BORA_PREFIX}/include)
target_link_options(rmw_bora PRIVATE -Wl,--no-undefined
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/rmw_bora.map)
target_link_libraries(rmw_bora PRIVATE ${BORA_PREFIX}/lib/libbora.so pthread)
foreach(package ${dependencies})
  target_link_libraries(rmw_bora PRIVATE ${package}::${package})
endforeach()

install(TARGETS rmw_bora DESTINATION lib)
ament_export_libraries(rmw_bora)
register_rmw_implementation(
  "c:rosidl_typesupport_c:rosidl_typesupport_introspection_c"
  "cpp:rosidl_typesupport_cpp:rosidl_typesupport_introspection_cpp")
ament_package()
