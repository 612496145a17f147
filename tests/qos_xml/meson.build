qos_profiles = meson.current_source_dir() / 'profiles.xml'
test('qos-provider',
     executable('qos-provider', 'test_provider.cpp', dependencies: [bora_cxx_dep, criterion],
                cpp_args: ['-DPROFILES="@0@"'.format(qos_profiles), cxx_sanitizers],
                override_options: ['optimization=0', 'debug=false']),
     args: '--jobs=1', suite: 'unit', timeout: 120)
