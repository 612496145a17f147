engine_test = executable('engine-test',
  'test_compatibility.c', 'test_encodings.c', 'test_structures.c', 'test_wake_ahead.c',
  'test_wire.c', 'test_write_time.c',
  dependencies: [test_support, criterion])
test('engine', engine_test, suite: 'unit', timeout: 300)

# The interleavings are the same in every build, and sanitizers cannot follow the explorer's stacks.
if get_option('b_sanitize') == 'none'
  interleavings_test = executable('interleavings-test', 'explorer.c', 'test_hand_over.c',
    'test_interleavings.c', include_directories: root_include,
    dependencies: [criterion, dpdk.partial_dependency(compile_args: true, includes: true)])
  test('interleavings', interleavings_test, suite: 'unit', timeout: 600)
endif

api_test = executable('api-test', 'test_api.c', '../pmd/main.c', '../pmd/sandbox.c',
  dependencies: [test_support, criterion])
test('api', api_test, suite: 'unit', timeout: 300)

stress_test = executable('stress-test', 'stress.c', '../pmd/sandbox.c', dependencies: test_support)
foreach name : ['rcu', 'wake-and-claim', 'streams']
  test('stress-' + name, stress_test, args: name, suite: ['unit', 'threads'], timeout: 120)
endforeach

races_test = executable('races-test', 'races.c', '../pmd/sandbox.c', dependencies: test_support)
foreach name : ['eviction', 'coherence', 'group', 'sharing', 'deletion', 'model']
  test('races-' + name, races_test, args: name, suite: ['unit', 'threads'], timeout: 200)
endforeach

leading_test = executable('leading-test', 'leading.c', '../pmd/sandbox.c', dependencies: test_support)
foreach name : ['receiving', 'blocking', 'inline', 'urgency', 'pinned', 'cancelled',
                'deleting', 'crowd']
  test('leading-' + name, leading_test, args: name, suite: ['unit', 'threads'], timeout: 200)
endforeach

# Sanitizers allocate and fault on their own account.
if get_option('b_sanitize') == 'none'
  real_time_test = executable('real-time-test', 'real_time.c', '../pmd/sandbox.c',
    link_args: '-Wl,-z,now,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc',
    dependencies: test_support)
  foreach readers : ['0', '1', '8', 'misdeeds']
    test('real-time-' + readers, real_time_test, args: readers, suite: 'unit', is_parallel: false,
         timeout: 300)
  endforeach
  test('suspension', executable('suspension-test', 'suspension.c', '../pmd/sandbox.c',
                                dependencies: test_support),
       suite: 'unit', timeout: 300)
endif
