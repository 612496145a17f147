peer_main = declare_dependency(
  link_with: static_library('peer-main', 'main.c', dependencies: bench_common),
  dependencies: bench_common)

peer_bora = executable('peer-bora', 'bora.c', bora_idl_generator.process(keyed_seq_idl),
                       dependencies: [peer_main, bora_dep])

idlc_generator = generator(find_program('idlc'),
  output: ['@BASENAME@.c', '@BASENAME@.h'],
  arguments: ['-o', '@BUILD_DIR@', '@INPUT@'])
peer_cyclone = executable('peer-cyclone', 'cyclone.c', idlc_generator.process(keyed_seq_idl),
  dependencies: [peer_main, dependency('CycloneDDS', include_type: 'system')])

peer_fastdds = executable('peer-fastdds', 'fastdds.cpp', fastddsgen_generator.process(keyed_seq_idl),
  dependencies: [peer_main, fastdds], override_options: quick)
