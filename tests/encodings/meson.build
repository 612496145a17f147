# The same IDL on Bora, Cyclone DDS and whichever Fast DDS is installed, each with its defaults.
encodings_types = find_program('types.sh')
encodings_idl = custom_target('encodings-idl', output: 'types.idl', command: encodings_types,
                              capture: true)
encodings_main = declare_dependency(
  link_with: static_library('encodings-main', 'main.c', include_directories: root_include),
  include_directories: root_include)
subdir('bora')
subdir('cyclone')

encodings_fastdds_code = []
foreach idl : [encodings_idl, custom_target('encodings-wide-idl', output: 'wide.idl',
                                            command: [encodings_types, 'wide'], capture: true)]
  # From elsewhere, fastddsgen 4 would repeat the path down to the file in its output.
  encodings_fastdds_code += custom_target(input: idl, output: fastddsgen_outputs,
    command: ['env', '-C', meson.current_build_dir(), fastddsgen, '@PLAINNAME@', '.'])
endforeach
encodings_fastdds = executable('encodings-fastdds', 'fastdds.cpp', encodings_fastdds_code,
                               dependencies: [encodings_main, fastdds], override_options: quick)

encodings_cases = ['defaults', 'to_all', 'loss', 'to_fastdds', 'from_all',
                   'late_joiners', 'wide', 'echo']
# Fast DDS 2.9 has neither XCDR2 nor the standard's type objects.
if fastdds_major >= 3
  encodings_cases += ['xcdr2', 'refusals']
endif
foreach name : encodings_cases
  test('encodings-' + name, files('encodings.sh')[0], args: [name, 'udp'],
       env: interop_env + {'FASTDDS_MAJOR': fastdds_major.to_string()},
       depends: [encodings_bora, encodings_cyclone, encodings_fastdds, bora_cli], suite: 'interop',
       timeout: 300)
endforeach
