share_hub = executable('share-hub', 'hub.c', '../stream.c', idlc_generator.process(keyed_seq_idl),
  include_directories: root_include, dependencies: dependency('CycloneDDS', include_type: 'system'))
