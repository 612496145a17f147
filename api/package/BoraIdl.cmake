# bora_target_idl(TARGET FILE... [LANGUAGE C|CXX] [INCLUDE_DIRECTORIES DIR...] [OPTIONS OPTION...])
#
# Compiles IDL, .msg, .srv and .action files with bora-idl, and adds the code to a target of this
# directory. A file is compiled again when it, or one that it includes, changes.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "Bora needs CMake 3.20")
endif()
cmake_policy(VERSION 3.20)

# What bora-idl calls a file's outputs, without their extensions.
function(_bora_output_stem variable file directories)
  get_filename_component(stem "${file}" NAME)
  string(TOLOWER "${file}" lower)
  if(lower MATCHES "\\.(msg|srv|action)$" AND file MATCHES "([^/]+/[^/]+/[^/]+)$")
    set(stem "${CMAKE_MATCH_1}")
  else()
    foreach(directory IN LISTS directories)
      cmake_path(IS_PREFIX directory "${file}" holds)
      if(holds)
        file(RELATIVE_PATH stem "${directory}" "${file}")
        break()
      endif()
    endforeach()
  endif()
  cmake_path(REMOVE_EXTENSION stem LAST_ONLY)
  set(${variable} "${stem}" PARENT_SCOPE)
endfunction()

# Adds the rule that compiles one file into `out`, and sets `variable` to its outputs. `directories`
# are searched first, and any further arguments are options.
function(_bora_add_idl_command variable file language out directories)
  _bora_output_stem(stem "${file}" "${directories}")
  if(language MATCHES CXX)
    set(outputs "${out}/${stem}.cpp" "${out}/${stem}.hpp")
    set(options --language c++)
  else()
    set(outputs "${out}/${stem}.c" "${out}/${stem}.h")
    set(options "")
  endif()
  foreach(directory IN LISTS directories)
    list(APPEND options -I "${directory}")
  endforeach()
  list(GET outputs 0 source)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND Bora::idl ${options} ${ARGN} -o "${out}" --depfile "${source}.d" "${file}"
    DEPENDS "${file}" "$<TARGET_FILE:Bora::idl>"
    DEPFILE "${source}.d"
    VERBATIM)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
  endif()
  set(${variable} ${outputs} PARENT_SCOPE)
endfunction()

function(bora_target_idl target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" LANGUAGE "INCLUDE_DIRECTORIES;OPTIONS")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "bora_target_idl(${target}) names no file")
  elseif(NOT "${given_LANGUAGE}" MATCHES "^(C|CXX)?$")
    message(FATAL_ERROR "bora_target_idl(${target}): LANGUAGE is C or CXX, not ${given_LANGUAGE}")
  endif()
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.bora")
  set(directories "")
  foreach(directory IN LISTS given_INCLUDE_DIRECTORIES)
    get_filename_component(directory "${directory}" REALPATH)
    list(APPEND directories "${directory}")
  endforeach()

  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(file "${file}" REALPATH)
    _bora_add_idl_command(outputs "${file}" "${given_LANGUAGE}" "${out}" "${directories}"
                          ${given_OPTIONS})
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${out}>")
endfunction()
