fuzz_run = find_program('run.sh')
fuzz_includes = ['-I', meson.project_source_root(), '-I', public_include_dir]
cdr_fuzzer_flags = ['-DIDL_DIR="@0@"'.format(corpus_dir), '-I' + corpus_code_dir]
filter_fuzzer_flags = ['-DFILTER_IDL="@0@"'.format(meson.project_source_root() / 'tests/filter/robot.idl')]

# Not linked: this holds the targets to the project's warnings, and tells clang-tidy of them.
static_library('fuzz-targets', 'cdr.c', 'filter.c', 'idl.c', 'qos_xml.c', 'shm.c',
               'shm_lending.c', 'xtypes.c',
               c_args: cdr_fuzzer_flags + filter_fuzzer_flags, dependencies: all_types)

test('fuzz-idl', fuzz_run,
     args: ['8000', files('seed.idl'), ros_interfaces, '--', fuzz_includes, files('idl.c'),
            idl_model_sources, idl_generator_sources, '-lmd'],
     suite: 'fuzz', timeout: 300)
test('fuzz-cdr', fuzz_run,
     args: ['15000', '--', fuzz_includes, cdr_fuzzer_flags, files('cdr.c'), catalog_sources,
            corpus_code_dir / 'common.c', corpus_code_dir / 'corpus.c', corpus_code_dir / 'extras.c',
            cdr_sources, idl_model_sources, '-rdynamic', '-lmd'],
     depends: corpus_code, suite: 'fuzz', timeout: 300)
test('fuzz-filter', fuzz_run,
     args: ['3000', '--', fuzz_includes, filter_fuzzer_flags, files('filter.c', '../../pmd/os/error.c'),
            filter_oracle, catalog_sources, filter_test_dir / 'robot.c', filter_sources,
            payload_sources, cdr_sources, idl_model_sources, '-rdynamic', '-lmd'],
     depends: filter_test_code, suite: 'fuzz', timeout: 300)
test('fuzz-qos-xml', fuzz_run,
     args: ['4000', files('../qos_xml/profiles.xml'), '--', fuzz_includes, files('qos_xml.c'),
            qos_xml_sources, xml_sources, '-lexpat', '-lresolv'],
     suite: 'fuzz', timeout: 300)
test('fuzz-shm', fuzz_run,
     args: ['6000', '--', fuzz_includes, '-O1', files('shm.c', 'shm_lending.c'),
            shm_data_path_sources],
     suite: 'fuzz', timeout: 300)
test('fuzz-xtypes', fuzz_run,
     args: ['10000', '--', fuzz_includes, cdr_fuzzer_flags, files('xtypes.c'), xtypes_model_sources,
            cdr_sources, idl_model_sources, '-lmd'],
     suite: 'fuzz', timeout: 300)

subdir('receive')
