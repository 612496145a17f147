# Fast DDS 2 or 3, for the benchmarks and the tests. Programs include compat.hpp.
add_languages('cpp', native: false)
cxx = meson.get_compiler('cpp')

fastdds_major = cxx.has_header('fastdds/config.hpp') ? 3 : 2
fastdds = declare_dependency(
  include_directories: root_include,
  dependencies: [cxx.find_library(fastdds_major == 3 ? 'fastdds' : 'fastrtps'),
                 cxx.find_library('fastcdr'), threads])

# Both turn NAME.idl into NAME_fastdds.cpp and NAME_fastdds.hpp. The command is for a custom_target.
fastddsgen = [find_program('generate.sh'), find_program('fastddsgen').full_path()]
fastddsgen_outputs = ['@BASENAME@_fastdds.cpp', '@BASENAME@_fastdds.hpp']
fastddsgen_command = [fastddsgen, '@INPUT@', '@OUTDIR@']
fastddsgen_generator = generator(fastddsgen[0], output: fastddsgen_outputs,
  arguments: [fastddsgen[1], '@INPUT@', '@BUILD_DIR@', '@EXTRA_ARGS@'])

# Optimising this C++ would take longer than the tests that run it.
quick = ['optimization=0', 'debug=false']
