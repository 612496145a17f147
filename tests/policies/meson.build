policy_idl = shape_idl + files('keys.idl')
subdir('cyclone')
subdir('fastdds')

policy_code = []
policy_headers = []
foreach idl : policy_idl
  code = custom_target(input: idl, output: ['@BASENAME@.c', '@BASENAME@.h'],
                       command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
  policy_code += code
  policy_headers += code[1]
endforeach
policy_types = declare_dependency(
  link_with: [static_library('policy-types', policy_code, dependencies: bora_dep),
              policy_cyclone_types],
  sources: policy_headers,
  dependencies: types_support)

policies = executable('policies',
  'announcements.c', 'capture.c', 'delivery.c', 'entities.c',
  'harness.c', 'instances.c', 'main.c', 'matching.c',
  'queries.c', 'sample.c', 'stack_bora.c', 'stack_cyclone.c', 'timing.c',
  link_with: policy_fastdds, dependencies: policy_types)
test('policies-cyclone', policies, args: 'cyclone', suite: 'interop', timeout: 300)
# Fast DDS 2.9 deletes its statistics objects with the wrong size.
test('policies-fastdds', policies, args: 'fastdds', suite: 'interop', timeout: 300,
     env: {'ASAN_OPTIONS': 'new_delete_type_mismatch=0'})

guest = executable('guest', 'guest.c', dependencies: [policy_types, dpdk])
test('guest', guest, suite: 'interop', timeout: 120)
test('guest-own-eal', guest, args: '--own-eal', suite: 'interop', timeout: 120)
