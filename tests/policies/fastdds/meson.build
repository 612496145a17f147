policy_fastdds_code = custom_target(input: 'plain.idl',
  output: ['plain.cxx', 'plain.h', 'plainPubSubTypes.cxx', 'plainPubSubTypes.h'],
  command: [find_program('fastddsgen'), '-replace', '-d', '@OUTDIR@', '@INPUT@'])
policy_fastdds = static_library('policy-fastdds',
  'stack_fastdds.cpp', policy_fastdds_code[1], policy_fastdds_code[3],
  link_with: static_library('policy-fastdds-types', policy_fastdds_code,
                            override_options: quick + ['warning_level=0', 'werror=false']),
  include_directories: [root_include, public_include],
  dependencies: fastdds, override_options: quick)
