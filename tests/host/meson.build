host_test = executable('host-test', 'test_settings.c', 'test_shm.c', 'test_trimming.c',
  '../unit/pmd/main.c', '../unit/pmd/ports.c', '../unit/pmd/sandbox.c',
  dependencies: [test_support, criterion])
foreach name : ['settings', 'shm', 'trimming']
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

holdings = declare_dependency(
  link_with: static_library('holdings', 'holdings.c', '../unit/pmd/sandbox.c',
                            dependencies: test_support),
  dependencies: test_support)
in_place = executable('in-place', 'in_place.c', dependencies: holdings)
foreach name : ['readers', 'late', 'hoarding', 'mapping', 'spoilt', 'stopped', 'descriptors',
                'dropped', 'memory']
  test('host-in-place-' + name, in_place, args: name, suite: ['unit', 'threads'], timeout: 120)
endforeach
test('host-kills', executable('kills', 'kills.c', dependencies: holdings), args: ['40', '1'],
     suite: ['unit', 'threads'], timeout: 180)

host_node = executable('node', 'node.c', dependencies: test_support)
host_cases = [['stopped'], ['containers'], ['users'], ['confined'], ['fail_over'], ['pieces'],
              ['settled']]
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
