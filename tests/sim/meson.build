simulator = declare_dependency(
  link_with: static_library('simulator', 'network.c', 'port.c', dependencies: test_support),
  dependencies: test_support)

sim_test = executable('sim-test',
  'fixture.c', 'test_bad_packets.c', 'test_history.c', 'test_proxies.c', 'test_reliability.c',
  'test_robot.c',
  dependencies: [simulator, criterion])
test('scenarios', sim_test, suite: 'sim', timeout: 600)
