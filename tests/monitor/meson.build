monitor_test = executable('monitor-test', 'monitor.c', '../unit/pmd/sandbox.c',
                          dependencies: test_support)
test('monitor-races', monitor_test, args: 'races', suite: ['unit', 'threads'], timeout: 120)
foreach name : ['counts', 'quiet', 'dawdlers']
  test('monitor-' + name, monitor_test, args: name, suite: 'unit', timeout: 120)
endforeach
test('monitor-impostor', monitor_test, args: ['impostor', bora_cli], suite: 'unit', timeout: 120)
test('monitor-users', files('../interop/as_root.sh')[0], args: [monitor_test, 'users', bora_cli],
     suite: ['unit', 'root'], timeout: 120)

# Each port's test starts tshark, so the sanitizer builds, which run `interop`, leave them out.
foreach words : [['top'], ['stalls'], ['wire'], ['port', 'default'], ['port', 'memif'],
                 ['port', 'via'], ['port', 'af_xdp'], ['port', 'xdp']]
  suite = words[0] == 'port' ? 'ports' : 'interop'
  test('monitor-' + '-'.join(words), files('commands.sh')[0], args: words, env: interop_env,
       depends: [bora_cli, host_node], timeout: 300,
       suite: words[-1].endswith('xdp') ? [suite, 'root'] : suite)
endforeach

test('doctor', files('doctor.sh')[0], args: bora_cli, suite: 'interop', timeout: 120)
