filter_test_idl = files('robot.idl')
filter_test_dir = meson.current_build_dir()
filter_test_code = custom_target(input: filter_test_idl, output: ['robot.c', 'robot.h'],
                                 command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
filter_test_types = declare_dependency(
  link_whole: static_library('filter-types', filter_test_code, dependencies: bora_dep,
                             override_options: ['optimization=0']),
  sources: filter_test_code[1],
  dependencies: [bora_inside_dep, all_types, cc.find_library('m')])
filter_oracle = files('oracle.c')

test('filter',
     executable('filter-test', 'test_filter.c', dependencies: [filter_test_types, criterion]),
     suite: 'unit', timeout: 120)
test('filter-property',
     executable('filter-property', 'property.c', filter_oracle, dependencies: filter_test_types,
                export_dynamic: true),
     args: [filter_test_idl, shared_files, extras_idl], suite: 'unit', timeout: 120)
