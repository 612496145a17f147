cxx_example_code = custom_target(input: '../demo.idl', output: ['demo.cpp', 'demo.hpp'],
  command: [bora_idl, '--language', 'c++', '-o', '@OUTDIR@', '@INPUT@'])
cxx_example_types = static_library('cxx-examples', cxx_example_code, dependencies: bora_cxx_dep)
foreach name : ['publisher', 'subscriber']
  examples += executable('cxx-' + name, name + '.cpp', cxx_example_code[1],
                         link_with: cxx_example_types, dependencies: bora_cxx_dep)
endforeach
