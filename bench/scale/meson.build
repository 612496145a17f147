bora_scale = executable('bora-scale', 'discovery.c', 'fan_out.c', 'main.c',
  bora_idl_generator.process(keyed_seq_idl),
  dependencies: [bora_dep, bench_common])
