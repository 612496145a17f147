keyed_seq_idl = files('keyed_seq.idl')
bora_perf = executable('bora-perf',
  'consumer.c', 'main.c', 'partner.c', 'ping.c', 'pong.c', 'pub.c', 'session.c', 'sub.c',
  bora_idl_generator.process(keyed_seq_idl),
  dependencies: [bora_dep, bench_common, threads],
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true)
