# A program that is built without a sanitizer cannot link a library that has one.
if get_option('b_sanitize') == 'none'
  test('install', files('install.sh')[0], suite: 'install', timeout: 300,
       args: [meson.project_build_root(), get_option('prefix'), get_option('libdir')],
       depends: [libbora, libbora_static, bora_cli, bora_perf, manual])
  test('install-cxx', files('cxx.sh')[0], suite: 'install', timeout: 300,
       args: [meson.project_build_root(), get_option('prefix'), get_option('libdir')],
       depends: [libbora_cxx, libbora_static, bora_cli, bora_perf, manual])
  test('install-left-out', files('left_out.sh')[0], suite: 'install', timeout: 300,
       args: [meson.project_source_root(), bora_cli])
endif
