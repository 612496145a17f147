pmd_net_test = executable('pmd-net-test',
  'frames.c', 'rig.c', 'test_arp.c', 'test_checksum.c', 'test_histogram.c', 'test_igmp.c',
  'test_input.c', 'test_reassembly.c', 'test_set.c',
  dependencies: [pmd_only, bench_common, criterion])
test('pmd-net', pmd_net_test, suite: 'unit', timeout: 120)

pmd_echo = executable('pmd-echo', 'echo.c', dependencies: pmd_only)
pmd_port_test = executable('pmd-port-test',
  'ports.c', 'sandbox.c', 'test_af_xdp.c', 'test_memif.c', 'test_spec.c', 'test_udp.c',
  'test_vdev.c',
  c_args: ['-DECHO_PROGRAM="@0@"'.format(pmd_echo.full_path()),
           '-DFLOOR_PROGRAM="@0@"'.format(bora_floor.full_path())],
  dependencies: [pmd_only, criterion])
foreach name, suites : {
  'spec': ['unit'],
  'udp': ['unit', 'threads'],
  'memif': ['unit', 'threads'],
  'vdev': ['unit'],
  'af_xdp': ['unit', 'root'],
}
  test('pmd-' + name, pmd_port_test, args: ['--jobs=1', '--filter', name + '/*'],
       depends: [pmd_echo, bora_floor], suite: suites, timeout: 180)
endforeach
