bora_scale = executable('bora-scale', 'discovery.c', 'fan_out.c', 'main.c',
  bora_idl_generator.process(keyed_seq_idl),
  dependencies: [bora_dep, bench_common])

if get_option('tests')
  executable('nodes-bora', 'nodes.c', 'node_bora.c', bora_idl_generator.process(keyed_seq_idl),
    dependencies: [bora_dep, bench_common])
  executable('nodes-cyclone', 'nodes.c', 'node_cyclone.c', idlc_generator.process(keyed_seq_idl),
    dependencies: [dependency('CycloneDDS', include_type: 'system'), bench_common])
endif
