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
