# It needs Cyclone DDS, which only a build with the tests asks for.
if not get_option('tests')
  subdir_done()
endif

cdr_bench_idl = files('types.idl')
subdir('cyclone')
executable('bora-cdr-bench', 'main.c', '../../tests/types/support/cyclone_codec.c',
  bora_idl_generator.process(cdr_bench_idl), cdr_bench_cyclone_code[0],
  include_directories: root_include,
  dependencies: [bora_dep, dependency('CycloneDDS', include_type: 'system'), cc.find_library('m')])
