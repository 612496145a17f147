bora_guest_bench = executable('bora-guest-bench', 'main.c',
  bora_idl_generator.process(keyed_seq_idl), dependencies: [bora_dep, bench_common, threads])
