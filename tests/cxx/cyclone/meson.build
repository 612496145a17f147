test('cxx-cyclone-settings',
     executable('settings-test', 'test_config.c', '../../unit/pmd/main.c', '../../unit/pmd/sandbox.c',
                dependencies: [test_support, criterion, cyclone_config]),
     args: '--jobs=1', suite: 'unit', timeout: 120)

cyclone_node = executable('node', 'node.cpp', bora_idl_cxx_generator.process('count.idl'),
                          cpp_args: cxx_sanitizers, override_options: 'optimization=0',
                          include_directories: cyclone_compat_include, dependencies: bora_cxx_dep)
foreach name : ['interfaces', 'file', 'refusals']
  test('cxx-cyclone-' + name, files('configuration.sh')[0], args: [name, 'udp'], env: interop_env,
       depends: cyclone_node, suite: 'interop', timeout: 300)
endforeach
