# A project for Cyclone DDS's C++ API, which knows nothing of Bora. It uses each form that they do.
cmake_minimum_required(VERSION 3.5)
cmake_policy(SET CMP0118 NEW) # for generated sources in another directory
project(moved CXX)
set(CMAKE_CXX_STANDARD 14)

find_package(CycloneDDS 0.10 REQUIRED)
find_package(CycloneDDS-CXX 0.10.2 EXACT REQUIRED)
include("${CycloneDDS-CXX_DIR}/idlcxx/Generate.cmake")

idlcxx_generate(TARGET flat FILES "idl/arm.idl;idl/parts/joint.idl"
  INCLUDES "${CMAKE_CURRENT_SOURCE_DIR}/idl/parts" FEATURES case-sensitive
  WARNINGS no-implicit-extensibility)
idlcxx_generate(TARGET kept FILES idl/robot/state.idl BASE_DIR idl
  OUTPUT_DIR "${CMAKE_CURRENT_BINARY_DIR}/kept" DEFAULT_EXTENSIBILITY appendable DEFINES JOINTS=6)
add_subdirectory(program)
