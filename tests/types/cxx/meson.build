# The C++ classes of the types that tests/types has in C, and of some more.
class_idl = shared_idl + {'extras': extras_idl, 'classes': files('classes.idl')}
class_code = {}
class_headers = []
foreach name, idl : class_idl
  class_code += {name: custom_target(name + '-classes', input: idl,
    output: [name + '.cpp', name + '.hpp'], depend_files: shared_idl['common'],
    command: [bora_idl, '--language', 'c++', '-o', '@OUTDIR@', '@INPUT@'])}
  class_headers += class_code[name][1]
endforeach

class_code_dep = declare_dependency(include_directories: cxx_include, dependencies: bora_dep,
  compile_args: ['-Wshadow', '-Wpedantic'], sources: class_headers)
# Optimising is slow, so only the file that was written for C++ has it, and the warnings it brings.
own_classes = static_library('own-classes', class_code['classes'], dependencies: class_code_dep,
  override_options: get_option('b_sanitize') == 'none' ? [] : ['optimization=0'])
other_class_code = []
foreach name, code : class_code
  other_class_code += name == 'classes' ? [] : code
endforeach
class_registry = static_library('class-registry', 'registry.cpp', other_class_code,
  custom_target(input: class_headers, output: 'registry.inc', capture: true,
                command: [find_program('list_classes.sh'), '@INPUT@']),
  include_directories: root_include, dependencies: class_code_dep,
  override_options: ['optimization=0', 'debug=false'])

same_as_c = executable('same-as-c', 'same_as_c.c', bora_idl_generator.process('classes.idl'),
  link_with: [class_registry, own_classes], link_whole: corpus_library,
  dependencies: types_support, export_dynamic: true, override_options: ['optimization=0'])
class_files = []
foreach name, idl : class_idl
  class_files += idl
endforeach
test('cxx-types-same-as-c', same_as_c, args: class_files, suite: 'unit', timeout: 120)

test('cxx-types-classes',
     executable('classes-test', 'test_classes.cpp', class_code['classes'][1], link_with: own_classes,
                include_directories: cxx_include, dependencies: [bora_dep, criterion],
                override_options: ['optimization=0']),
     suite: 'unit', timeout: 120)
test('cxx-types-command', find_program('command.sh'), args: [bora_idl, meson.project_source_root()],
     suite: 'unit', timeout: 300)
