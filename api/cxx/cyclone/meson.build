cyclone_config = declare_dependency(
  link_with: static_library('cyclone-config', 'config.c', 'uri.c', pic: true,
                            gnu_symbol_visibility: 'hidden',
                            include_directories: [root_include, public_include]),
  dependencies: xml)
cyclone_compat_include = include_directories('include')
