example_code = []
foreach idl : ['demo.idl', 'robot/robot.idl', 'service/add.idl']
  example_code += custom_target(input: idl, output: ['@BASENAME@.c', '@BASENAME@.h'],
                                command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
endforeach
example_dep = declare_dependency(
  link_with: static_library('examples', example_code, 'robot/node.c', dependencies: bora_dep),
  sources: [example_code[0][1], example_code[1][1], example_code[2][1]],
  dependencies: bora_dep)

examples = []
foreach directory, names : {'hello': ['publisher', 'subscriber'],
                            'robot': ['hardware', 'controller', 'remote', 'logger'],
                            'service': ['server', 'client']}
  foreach name : names
    examples += executable(directory + '-' + name, directory / name + '.c',
                           dependencies: example_dep)
  endforeach
endforeach

# It has build files of its own. This holds it to the project's warnings, and tells clang-tidy of it.
executable('standalone-greeter', 'standalone/greeter.c',
           bora_idl_generator.process('standalone/greeting.idl'), dependencies: bora_dep)

if has_cxx_api
  subdir('cxx')
  executable('standalone-cxx-greeter', 'standalone-cxx/greeter.cpp',
             bora_idl_cxx_generator.process('standalone-cxx/greeting.idl'),
             dependencies: bora_cxx_dep, override_options: ['optimization=0', 'debug=false'])
endif
