core_idl = files('core.idl')
core_bora = bora_idl_generator.process(core_idl, extra_args: fastdds_major == 2 ? ['--wchar32'] : [])

test('types-fastdds-wire',
     executable('fastdds-wire', 'fastdds_wire.cpp', core_bora, fastddsgen_generator.process(core_idl),
                dependencies: [types_support, fastdds],
                export_dynamic: true, override_options: quick),
     # Fast DDS 2.9 deletes its statistics objects with the wrong size.
     env: {'ASAN_OPTIONS': 'new_delete_type_mismatch=0'},
     args: core_idl, suite: 'interop', timeout: 120)
