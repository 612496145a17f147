pmd_sources = files('open.c', 'parse_spec.c')
foreach folder : ['os', 'port', 'net', 'udp', 'shm', 'dpdk', 'share', 'multi']
  subdir(folder)
endforeach

# What the fuzzer for shared memory is built from.
shm_data_path_sources = files('os/error.c', 'os/memory.c', 'os/read_section.c', 'os/unix_socket.c',
                              'port/pool.c', 'port/region.c', 'shm/borrower.c', 'shm/lender.c',
                              'shm/lending.c', 'shm/link.c', 'shm/queue.c', 'shm/ring.c',
                              'shm/segment.c')
pmd_deps = [dpdk, cc.find_library('rte_bus_vdev', dirs: dpdk.get_variable('libdir')), threads,
            dependency('numa'), dependency('libmnl', include_type: 'system')]

# DPDK loads its drivers at run time, so Bora is built the same without them.
has_driver = {}
foreach driver, port : {'memif': 'memif:', 'af_xdp': 'vdev:net_af_xdp'}
  has_driver += {driver: cc.get_define('RTE_NET_' + driver.to_upper(), dependencies: dpdk,
                                       prefix: '#include <rte_config.h>') != ''}
  summary(port, has_driver[driver] ? 'yes' : 'left out: DPDK has no net_@0@ driver'.format(driver),
          section: 'Ports')
endforeach

subdir('xdp')
