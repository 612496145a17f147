qos_xml_sources = files('policies.c', 'profiles.c')
qos_xml = declare_dependency(
  link_with: static_library('qos-xml', qos_xml_sources, pic: true, gnu_symbol_visibility: 'hidden',
                            include_directories: [root_include, public_include]),
  # libresolv decodes base64.
  dependencies: [xml, cc.find_library('resolv')])
