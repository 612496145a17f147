policy_fastdds = static_library('policy-fastdds',
  'stack_fastdds.cpp', fastddsgen_generator.process('plain.idl'),
  include_directories: public_include, dependencies: fastdds, override_options: quick)
