if not has_cxx_api
  subdir_done()
endif

cxx_test_types = custom_target(input: 'types.idl', output: ['types.cpp', 'types.hpp'],
  command: [bora_idl, '--language', 'c++', '-o', '@OUTDIR@', '@INPUT@'])
cxx_test_sources = files('api.cpp', 'lifetimes.cpp', 'main.cpp')
cxx_test_dep = declare_dependency(dependencies: bora_cxx_dep, compile_args: cxx_sanitizers)
cxx_tests = executable('cxx-tests', cxx_test_sources, cxx_test_types, dependencies: cxx_test_dep,
                       override_options: quick)
peer_cxx = executable('peer-cxx', 'peer.cpp', bora_idl_cxx_generator.process(keyed_seq_idl),
                      dependencies: [peer_main, cxx_test_dep], override_options: quick)

cxx_script = files('cxx.sh')[0]
cxx_env = interop_env + {'CXX_TESTS': cxx_tests.full_path()}
foreach name, suites : {'api': 'unit', 'lifetimes': ['unit', 'threads'], 'mistakes': 'unit',
                        'exit': 'unit', 'compat': 'unit'}
  test('cxx-' + name, cxx_script, args: name, env: cxx_env, depends: cxx_tests, suite: suites,
       timeout: 300)
endforeach
test('cxx-examples', cxx_script, args: 'examples', env: cxx_env, depends: examples,
     suite: 'interop', timeout: 300)
test('cxx-cyclone', cxx_script, args: ['cyclone', 'udp', 'cyclone'], env: cxx_env,
     depends: [peer_cxx, peer_cyclone], suite: 'interop', timeout: 300)

subdir('cyclone')

# The same tests as Clang compiles them, in the next standard and with the warnings that programs
# commonly turn on.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  cxx_tests_clang = custom_target(output: 'cxx-tests-clang',
    input: [cxx_test_sources, cxx_test_types[0], libbora_cxx, libbora],
    depend_files: 'harness.hpp',
    command: [find_program('clang++'), '-std=c++20', '-Werror', '-Wall', '-Wextra', '-Wpedantic',
              '-Wshadow', '-Wconversion', '-pthread', '-I@OUTDIR@', '-I' + forwarding_dir,
              '-I@SOURCE_ROOT@/api/include', '-I@SOURCE_ROOT@/api/cxx/include', '@INPUT@',
              '-Wl,-rpath,$ORIGIN/../../api:$ORIGIN/../../api/cxx', '-o', '@OUTPUT@'],
    build_by_default: true)
  foreach name : ['api', 'lifetimes']
    test('cxx-clang-' + name, cxx_script, args: name, depends: cxx_tests_clang, suite: 'unit',
         env: interop_env + {'CXX_TESTS': cxx_tests_clang.full_path()}, timeout: 300)
  endforeach
endif
