durability_bench = executable('bora-durability-bench', 'main.c',
  bora_idl_generator.process(keyed_seq_idl), dependencies: [bora_dep, bench_common])
