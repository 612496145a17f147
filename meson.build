project('bora', 'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'buildtype=release', 'debug=true',
                    'warning_level=2', 'b_ndebug=if-release'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
                      '-Wvla', '-Wno-missing-field-initializers', language: 'c')

root_include = include_directories('.')
public_include = include_directories('api/include')
threads = dependency('threads')
dpdk = dependency('libdpdk', version: '>= 21.11', include_type: 'system')

subdir('pmd')
subdir('engine')
subdir('api')
if not meson.is_subproject()
  subdir('bench')
endif
if get_option('tests')
  subdir('tests')
endif
