test_types = custom_target('test-types',
  input: 'test_types.idl',
  output: ['test_types.c', 'test_types.h'],
  command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
test_support = declare_dependency(
  link_with: static_library('test-support', 'check.c', 'probe.c', test_types,
                            include_directories: [root_include, public_include]),
  sources: test_types[1],
  include_directories: include_directories('.'),
  dependencies: bora_inside_dep)

# scripts/test-arm64 links it into every program. This holds it to the project's warnings.
static_library('qemu-sockets', 'qemu_sockets.c')
