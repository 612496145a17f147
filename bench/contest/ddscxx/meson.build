# The C++ contestant's source, on the cyclonedds-cxx that is installed in that prefix.
ddscxx = get_option('cyclonedds_cxx')
ddscxx_libdirs = [ddscxx / 'lib', ddscxx / 'lib64', ddscxx / 'lib' / host_machine.cpu() + '-linux-gnu']
# Release 0.10 ignores -o, and writes in the current directory.
ddscxx_code = custom_target(input: keyed_seq_idl, output: ['keyed_seq.cpp', 'keyed_seq.hpp'],
  command: ['env', '-C', '@OUTDIR@', 'LD_LIBRARY_PATH=' + ':'.join(ddscxx_libdirs), 'idlc', '-l',
            'cxx', meson.project_source_root() / 'bench/perf/keyed_seq.idl'])
executable('contest-ddscxx', '../iso_cxx.cpp', ddscxx_code,
  include_directories: include_directories(ddscxx / 'include/ddscxx', is_system: true),
  # Debian's Cyclone DDS has headers that include iceoryx's.
  cpp_args: iceoryx_include == '' ? [] : ['-isystem', iceoryx_include],
  dependencies: [contest_roles, dependency('CycloneDDS', include_type: 'system'),
                 meson.get_compiler('cpp').find_library('ddscxx', dirs: ddscxx_libdirs),
                 cc.find_library('iceoryx_binding_c')],
  override_options: ['debug=false', 'werror=false'])
