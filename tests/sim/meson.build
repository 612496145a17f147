simulator = declare_dependency(
  link_with: static_library('simulator', 'network.c', 'port.c', dependencies: test_support),
  dependencies: test_support)

encoded_types = custom_target('encoded-types',
  input: 'encoded_types.idl',
  output: ['encoded_types.c', 'encoded_types.h'],
  command: [bora_idl, '--wchar32', '-o', '@OUTDIR@', '@INPUT@'])

sim_test = executable('sim-test',
  'fixture.c', 'forge.c', 'test_backlog.c', 'test_latest.c', 'test_group.c',
  'test_durability.c', 'test_queries.c', 'test_requests.c', 'test_type_callbacks.c',
  'test_periodicity.c', 'test_receive_flows.c', 'test_encodings.c', encoded_types,
  'test_bad_packets.c', 'test_fan_out.c', 'test_flow.c', 'test_history.c',
  'test_proxies.c', 'test_recovery.c', 'test_reliability.c', 'test_robot.c', 'test_strangers.c',
  'test_instances.c', 'test_paths.c', 'test_policies.c', 'test_statuses.c', 'test_write_many.c',
  'test_discovered.c', 'test_entities.c', 'test_groups.c',
  dependencies: [simulator, criterion])
test('scenarios', sim_test, suite: 'sim', timeout: 600)

chaos = executable('chaos', 'chaos.c', 'chaos_checks.c', 'chaos_group.c', dependencies: simulator)
test('chaos', chaos, args: ['1', get_option('b_sanitize') == 'none' ? '300' : '100'],
     suite: 'sim', timeout: 900)
foreach sabotage : ['acknowledge', 'corrupt', 'renumber', 'silence', 'narrow', 'unpadded', 'one-way',
                    'memberless']
  test('chaos-notices-' + sabotage, chaos, args: ['1', '100', sabotage], suite: 'sim', timeout: 300)
endforeach

cache = executable('cache', 'cache.c', 'cache_durable.c', 'cache_model.c',
                   dependencies: simulator)
test('cache', cache, args: ['1', '400'], suite: 'sim', timeout: 300)
