echo_main = declare_dependency(
  link_with: static_library('echo-main', 'main.c', dependencies: bench_common),
  dependencies: bench_common)

executable('echo-bora', 'bora.c', bora_idl_generator.process('echo.idl'),
           dependencies: [echo_main, bora_dep])
executable('echo-cyclone', 'cyclone.c', idlc_generator.process('echo.idl'),
           dependencies: [echo_main, dependency('CycloneDDS', include_type: 'system')])
executable('echo-fastdds', 'fastdds.cpp', fastddsgen_generator.process('echo.idl'),
           dependencies: [echo_main, threads, cxx.find_library('fastrtps'),
                          cxx.find_library('fastcdr')],
           override_options: ['debug=false'])
