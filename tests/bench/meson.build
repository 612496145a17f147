test('bench-verdicts', files('verdicts.sh')[0], suite: 'bench')

# Both ends spin, so these need the CPUs to themselves. The programs are built by default.
foreach name : ['demo', 'short', 'faults']
  test('bench-' + name, files('scripts.sh')[0], args: name, env: interop_env, suite: 'bench',
       is_parallel: name == 'faults', timeout: 600)
endforeach
