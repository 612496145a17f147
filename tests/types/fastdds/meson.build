cpp = meson.get_compiler('cpp')
fastdds = [cpp.find_library('fastrtps'), cpp.find_library('fastcdr')]
core_idl = files('core.idl')
subdir('bora')

core_fastdds = custom_target(input: core_idl,
  output: ['core.cxx', 'core.h', 'corePubSubTypes.cxx', 'corePubSubTypes.h'],
  command: [find_program('fastddsgen'), '-replace', '-d', '@OUTDIR@', '@INPUT@'])

# Optimising this C++ would take longer than all the rest of these tests.
quick = ['optimization=0', 'debug=false']
test('types-fastdds-wire',
     executable('fastdds-wire', 'fastdds_wire.cpp', core_bora, core_fastdds[1], core_fastdds[3],
                link_with: static_library('fastdds-types', core_fastdds,
                                          override_options: quick + ['warning_level=0', 'werror=false']),
                dependencies: [types_support, fastdds],
                export_dynamic: true, override_options: quick),
     # Fast DDS 2.9 deletes its statistics objects with the wrong size.
     env: {'ASAN_OPTIONS': 'new_delete_type_mismatch=0'},
     args: core_idl, suite: 'interop', timeout: 120)
