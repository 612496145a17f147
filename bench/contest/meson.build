contest_roles = declare_dependency(
  link_with: static_library('contest-roles', 'main.c', 'ping_pong.c', 'stream.c',
                            dependencies: bench_common),
  dependencies: bench_common)

executable('contest-bare', 'bare.c', dependencies: contest_roles)
executable('contest-bora', 'bora.c', bora_idl_generator.process(keyed_seq_idl),
           dependencies: [contest_roles, bora_dep])
executable('contest-cyclone', 'cyclone.c', idlc_generator.process(keyed_seq_idl),
           dependencies: [contest_roles, dependency('CycloneDDS', include_type: 'system')])
executable('contest-fastdds', 'fastdds.cpp',
           fastddsgen_generator.process(keyed_seq_idl, 'plain.idl'),
           dependencies: [contest_roles, fastdds],
           override_options: ['debug=false'])

executable('contest-cxx', 'iso_cxx.cpp', bora_idl_cxx_generator.process(keyed_seq_idl),
           dependencies: [contest_roles, bora_cxx_dep], override_options: ['debug=false'])

# Debian has no cyclonedds-cxx, so this contestant is built only if one is named.
if get_option('cyclonedds_cxx') != ''
  subdir('ddscxx')
endif
