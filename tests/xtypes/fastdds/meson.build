bytes_idl = files('assorted.idl')
if fastdds_major > 2
  bytes_idl += files('extensible.idl')
endif

test('xtypes-fastdds-bytes',
     executable('fastdds-bytes', 'fastdds_bytes.cpp', 'inside.c',
                bora_idl_generator.process(bytes_idl), fastddsgen_generator.process(bytes_idl),
                dependencies: [xtypes_inside, types_support, fastdds],
                export_dynamic: true, override_options: quick),
     args: bytes_idl, suite: 'interop', timeout: 120)
