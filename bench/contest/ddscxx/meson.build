# The C++ contestant's source, on the cyclonedds-cxx that is installed in that prefix.
ddscxx = get_option('cyclonedds_cxx')
ddscxx_libdirs = [ddscxx / 'lib', ddscxx / 'lib64', ddscxx / 'lib' / host_machine.cpu() + '-linux-gnu']
executable('contest-ddscxx', '../iso_cxx.cpp',
  custom_target(input: keyed_seq_idl, output: ['keyed_seq.cpp', 'keyed_seq.hpp'],
                env: {'LD_LIBRARY_PATH': ':'.join(ddscxx_libdirs)},
                command: [find_program('idlc'), '-l', 'cxx', '-o', '@OUTDIR@', '@INPUT@']),
  include_directories: include_directories(ddscxx / 'include/ddscxx', is_system: true),
  dependencies: [contest_roles, dependency('CycloneDDS', include_type: 'system'),
                 meson.get_compiler('cpp').find_library('ddscxx', dirs: ddscxx_libdirs)],
  override_options: ['debug=false', 'werror=false'])
