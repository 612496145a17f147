# idlcxx_generate(TARGET NAME FILES FILE... [BASE_DIR DIR] [OUTPUT_DIR DIR] [INCLUDES DIR...]
#                 [DEFINES MACRO...] [FEATURES FEATURE...] [DEFAULT_EXTENSIBILITY KIND] ...)
# idlcxx_generate(NAME FILE...)
#
# Projects depend on the details of Cyclone DDS's function, so this keeps them: NAME is an interface
# library whose sources are the generated files, and the target NAME_generate makes those. They are
# written straight into OUTPUT_DIR, unless BASE_DIR says how much of their paths to keep.
cmake_policy(VERSION 3.20)

# bora-idl names a file by its path below the first directory that holds it. These make that path
# a bare name, for this file and for those that it finds in include directories below its own.
function(_bora_flat_bases variable file includes)
  get_filename_component(own "${file}" DIRECTORY)
  set(bases "${own}")
  foreach(directory IN LISTS includes)
    cmake_path(IS_PREFIX own "${directory}" is_below)
    if(is_below)
      list(APPEND bases "${directory}")
    endif()
  endforeach()
  list(SORT bases ORDER DESCENDING)
  set(${variable} "${bases}" PARENT_SCOPE)
endfunction()

function(idlcxx_generate)
  # Not PARSE_ARGV, which would keep a quoted list of files as one name.
  cmake_parse_arguments(given "NO_TYPE_INFO;WERROR;DEFAULT_NON_NESTED"
    "TARGET;BASE_DIR;OUTPUT_DIR;DEFAULT_EXTENSIBILITY" "FILES;INCLUDES;DEFINES;FEATURES;WARNINGS"
    ${ARGN})
  if(NOT DEFINED given_TARGET AND NOT DEFINED given_FILES)
    set(given_FILES ${given_UNPARSED_ARGUMENTS})
    list(POP_FRONT given_FILES given_TARGET)
  endif()
  if(NOT given_TARGET OR NOT given_FILES)
    message(FATAL_ERROR "idlcxx_generate() needs a TARGET and FILES")
  endif()

  list(TRANSFORM given_DEFINES PREPEND -D)
  list(TRANSFORM given_FEATURES PREPEND -f)
  set(options ${given_DEFINES} ${given_FEATURES})
  if(given_DEFAULT_EXTENSIBILITY)
    list(APPEND options -x ${given_DEFAULT_EXTENSIBILITY})
  endif()
  if(given_DEFAULT_NON_NESTED)
    list(APPEND options -n false)
  endif()
  set(includes "")
  foreach(directory IN LISTS given_INCLUDES)
    get_filename_component(directory "${directory}" REALPATH BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    list(APPEND includes "${directory}")
    list(APPEND options -I "${directory}")
  endforeach()
  get_filename_component(out "${given_OUTPUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(sources "")
  foreach(file IN LISTS given_FILES)
    get_filename_component(file "${file}" REALPATH)
    if(given_BASE_DIR)
      get_filename_component(base "${given_BASE_DIR}" REALPATH)
    else()
      _bora_flat_bases(base "${file}" "${includes}")
    endif()
    _bora_add_idl_command(outputs "${file}" CXX "${out}" "${base}" ${options})
    list(APPEND sources ${outputs})
  endforeach()

  add_custom_target(${given_TARGET}_generate DEPENDS ${sources})
  add_library(${given_TARGET} INTERFACE)
  add_dependencies(${given_TARGET} ${given_TARGET}_generate)
  target_sources(${given_TARGET} INTERFACE ${sources})
  target_include_directories(${given_TARGET} INTERFACE "${out}")
endfunction()
