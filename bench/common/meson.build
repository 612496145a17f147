bench_common_deps = [dependency('jansson', include_type: 'system'), cc.find_library('m'), threads]
bench_common = declare_dependency(
  link_with: static_library('bench-common', 'histogram.c', 'load.c', 'option.c', 'process.c',
                            'report.c',
                            include_directories: root_include, dependencies: bench_common_deps),
  include_directories: root_include,
  dependencies: bench_common_deps)
