pmd_sources = files(
  'dpdk/af_xdp.c',
  'dpdk/device.c',
  'dpdk/eal.c',
  'dpdk/ethdev.c',
  'dpdk/ethdev_queue.c',
  'dpdk/mbufs.c',
  'dpdk/memif.c',
  'dpdk/relay.c',
  'error.c',
  'interface.c',
  'memory.c',
  'net/arp.c',
  'net/backlog.c',
  'net/headers.c',
  'net/host.c',
  'net/icmp.c',
  'net/igmp.c',
  'net/reassembly.c',
  'net/services.c',
  'net/set.c',
  'net/stack.c',
  'pool.c',
  'port.c',
  'section.c',
  'spec.c',
  'udp.c',
  'udp_queue.c',
  'udp_socket.c',
)
pmd_deps = [dpdk, threads, dependency('libbpf', include_type: 'system'),
            dependency('libxdp', include_type: 'system')]

# The ports without the engine, for their tests and the floor benchmark.
pmd_only = declare_dependency(
  link_with: static_library('pmd', pmd_sources, include_directories: root_include,
                            dependencies: pmd_deps, build_by_default: false),
  include_directories: root_include,
  dependencies: pmd_deps)
