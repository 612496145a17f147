qos_xml_sources = files('policies.c', 'profiles.c', 'xml.c')
qos_xml = declare_dependency(
  link_with: static_library('qos-xml', qos_xml_sources, pic: true, gnu_symbol_visibility: 'hidden',
                            include_directories: [root_include, public_include], dependencies: expat),
  # libresolv decodes base64.
  dependencies: [expat, cc.find_library('resolv')])
