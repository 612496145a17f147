pmd_net_test = executable('pmd-net-test',
  'frames.c', 'rig.c', 'test_arp.c', 'test_checksum.c', 'test_histogram.c', 'test_igmp.c',
  'test_input.c', 'test_reassembly.c', 'test_set.c',
  dependencies: [pmd_only, bench_common, criterion])
test('pmd-net', pmd_net_test, suite: 'unit', timeout: 120)

pmd_port_test = executable('pmd-port-test',
  'busy_nic.c', 'frames.c', 'main.c', 'ports.c', 'sandbox.c', 'test_af_xdp.c', 'test_memif.c', 'test_spec.c', 'test_udp.c',
  'test_share.c', 'test_vdev.c', has_xdp ? 'test_xdp.c' : [],
  c_args: '-DFLOOR_PROGRAM="@0@"'.format(bora_floor.full_path()),
  dependencies: [pmd_only, criterion])
foreach name : ['spec', 'udp', 'memif', 'vdev', 'share']
  test('pmd-' + name, pmd_port_test, args: ['--jobs=1', '--filter', name + '/*'],
       depends: bora_floor, suite: 'unit', timeout: 180)
endforeach
foreach name : (has_driver['af_xdp'] ? ['af_xdp'] : []) + (has_xdp ? ['xdp'] : [])
  test('pmd-' + name, files('../../interop/as_root.sh')[0],
       args: [pmd_port_test, '--jobs=1', '--filter', name + '/*'],
       depends: bora_floor, suite: ['unit', 'root'], timeout: 180)
endforeach

pmd_echo = executable('pmd-echo', 'echo.c', 'tsan.c', dependencies: pmd_only, export_dynamic: true)
pmd_threads_test = executable('pmd-threads-test', 'sandbox.c', 'threads.c', 'tsan.c',
  c_args: '-DECHO_PROGRAM="@0@"'.format(pmd_echo.full_path()),
  dependencies: pmd_only, export_dynamic: true)
test('pmd-threads', pmd_threads_test, depends: pmd_echo, suite: ['unit', 'threads'], timeout: 120)
