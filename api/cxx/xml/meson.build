xml_sources = files('xml.c')
xml = declare_dependency(
  link_with: static_library('xml', xml_sources, pic: true, gnu_symbol_visibility: 'hidden',
                            include_directories: root_include, dependencies: expat),
  dependencies: expat)
