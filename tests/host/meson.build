host_test = executable('host-test', 'test_settings.c', 'test_shm.c', '../unit/pmd/main.c',
  '../unit/pmd/ports.c', '../unit/pmd/sandbox.c', dependencies: [test_support, criterion])
foreach name : ['settings', 'shm']
  test('host-' + name, host_test, args: ['--jobs=1', '--filter', name + '/*'], suite: 'unit',
       timeout: 180)
endforeach
test('host-privileged', files('../interop/as_root.sh')[0],
     args: [host_test, '--jobs=1', '--filter', 'privileged/*'], suite: ['unit', 'root'],
     is_parallel: false, timeout: 180)

host_races = executable('races', 'races.c', '../unit/pmd/sandbox.c', dependencies: test_support)
foreach name : ['ring', 'churn', 'engines']
  test('host-races-' + name, host_races, args: name, suite: ['unit', 'threads'], timeout: 120)
endforeach

host_node = executable('node', 'node.c', dependencies: test_support)
host_cases = [['stopped'], ['containers'], ['users'], ['confined'], ['fail_over'], ['pieces']]
foreach port : ['default', 'shm', 'udp', 'memif', 'af_xdp']
  host_cases += [['restart', port]]
endforeach
if get_option('b_sanitize') == 'none'
  host_cases += [['mesh'], ['robot'], ['spinning']]
endif
foreach words : host_cases
  test('host-' + '-'.join(words), files('processes.sh')[0], args: words, env: interop_env,
       depends: [host_node, bora_perf, examples], timeout: 300, is_parallel: words[0] != 'spinning',
       suite: words[-1] in ['users', 'robot', 'af_xdp'] ? ['interop', 'root'] : 'interop')
endforeach

reference = [executable('reference', 'reference.c', dependencies: bora_inside_dep),
             files('../../docs/configuration.md')]
test('configuration-page', files('reference.sh')[0], args: ['check', reference], suite: 'unit')
run_target('configuration-page', command: [files('reference.sh'), 'write', reference])
