# The ISO C++ API. Without a C++ compiler the rest is built all the same.
has_cxx_api = not get_option('cxx').disabled() and add_languages(
  'cpp', native: false, required: get_option('cxx'))
if not has_cxx_api
  subdir_done()
endif

forwarding_dir = meson.current_build_dir() / 'forwarding'
run_command(find_program('forward.sh'), files('headers.txt'), forwarding_dir, check: true)
# Beside those of include/, which api/package installs.
install_subdir(forwarding_dir, install_dir: get_option('includedir') / 'bora-cxx',
               strip_directory: true)

# Named for each target, since the tests' builds turn sanitizers off for other stacks' C++.
cxx_sanitizers = get_option('b_sanitize') == 'none' ? [] : [
  '-fsanitize=' + get_option('b_sanitize'), '-fno-sanitize-recover=all']

expat = dependency('expat', include_type: 'system')
subdir('xml')
subdir('qos_xml')
subdir('cyclone')

libbora_cxx = shared_library('bora-cxx',
  'src/condition.cpp', 'src/cyclone_config.cpp', 'src/discovery.cpp', 'src/domain.cpp',
  'src/entity.cpp', 'src/error.cpp', 'src/exit.cpp', 'src/pub.cpp', 'src/qos.cpp', 'src/sub.cpp',
  'src/time.cpp', 'qos_xml/provider.cpp',
  include_directories: [root_include, cxx_include],
  dependencies: [bora_dep, threads, qos_xml, cyclone_config],
  cpp_args: [speed_args, '-Wno-missing-field-initializers', cxx_sanitizers],
  # It closes participants when it is unloaded, which must be only at exit.
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  override_options: 'cpp_std=c++17',
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install_rpath: '$ORIGIN',
  install: true)
bora_cxx_dep = declare_dependency(link_with: libbora_cxx,
  include_directories: [cxx_include, include_directories('forwarding')],
  dependencies: [bora_dep, threads])
meson.override_dependency('bora-cxx', bora_cxx_dep)

import('pkgconfig').generate(name: 'bora-cxx',
  description: 'The ISO C++ API of DDS, on Bora',
  requires: 'bora', subdirs: 'bora-cxx',
  libraries: ['-L${libdir}', '-lbora-cxx', '-pthread'])
