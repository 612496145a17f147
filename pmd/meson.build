pmd_sources = files(
  'error.c',
  'interface.c',
  'memory.c',
  'pool.c',
  'port.c',
  'section.c',
  'spec.c',
  'udp.c',
  'udp_queue.c',
  'udp_socket.c',
)
pmd_deps = [dpdk, threads]

# The ports without the engine, for their tests and the floor benchmark.
pmd_only = declare_dependency(
  link_with: static_library('pmd', pmd_sources, include_directories: root_include,
                            dependencies: pmd_deps, build_by_default: false),
  include_directories: root_include,
  dependencies: pmd_deps)
