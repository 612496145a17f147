# idlc's code has the same file names as bora-idl's, so it has a directory of its own.
encodings_cyclone_code = custom_target(input: encodings_idl, output: ['types.c', 'types.h'],
                                       command: [idlc, '@INPUT@'])
encodings_cyclone = executable('encodings-cyclone', 'stack.c', encodings_cyclone_code[1],
  link_with: static_library('encodings-cyclone-types', encodings_cyclone_code, dependencies: cyclone,
                            override_options: ['warning_level=0', 'werror=false']),
  dependencies: [encodings_main, cyclone], override_options: quick)
