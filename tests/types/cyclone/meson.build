# idlc's code has the same file names as bora-idl's, so it has a directory of its own.
cyclone_code = []
foreach name, idl : shared_idl + {'ros': ros_as_idl}
  no_type_information = name == 'recursive' ? ['-t'] : []
  cyclone_code += custom_target(name + '-cyclone', input: idl, output: [name + '.c', name + '.h'],
                                command: [idlc, no_type_information, '@INPUT@'],
                                depend_files: shared_idl['common'])
endforeach
cyclone_library = static_library('cyclone-types', cyclone_code, dependencies: cyclone,
                                 override_options: ['warning_level=0', 'werror=false'])
