engine_sources = []
foreach folder : ['base', 'wire', 'protocol', 'history', 'match', 'discovery', 'runtime', 'monitor']
  subdir(folder)
endforeach
engine_deps = [dpdk, threads, dependency('libmd')]
