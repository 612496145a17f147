# idlc's code has the same file names as bora-idl's, so it has a directory of its own.
policy_cyclone_code = []
foreach idl : policy_idl
  policy_cyclone_code += custom_target(input: idl, output: ['@BASENAME@.c', '@BASENAME@.h'],
                                       command: [idlc, '@INPUT@'])
endforeach
policy_cyclone_types = static_library('policy-cyclone-types', policy_cyclone_code,
  dependencies: cyclone, override_options: ['warning_level=0', 'werror=false'])
