add_languages('cpp', native: false)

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

fastddsgen_generator = generator(find_program('fastddsgen'),
  output: ['@BASENAME@.cxx', '@BASENAME@.h', '@BASENAME@PubSubTypes.cxx', '@BASENAME@PubSubTypes.h'],
  arguments: ['-replace', '-ppDisable', '-d', '@BUILD_DIR@', '@INPUT@'])
cxx = meson.get_compiler('cpp')
peer_fastdds = executable('peer-fastdds', 'fastdds.cpp', fastddsgen_generator.process(keyed_seq_idl),
  dependencies: [peer_main, threads, cxx.find_library('fastrtps'), cxx.find_library('fastcdr')],
  override_options: ['optimization=0', 'debug=false'])
