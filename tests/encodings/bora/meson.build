encodings_bora_code = []
foreach idl : [encodings_idl, custom_target('encodings-wide-here-idl', output: 'wide.idl',
                                            command: [encodings_types, 'wide-here'], capture: true)]
  encodings_bora_code += custom_target(input: idl, output: ['@BASENAME@.c', '@BASENAME@.h'],
                                       command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
endforeach
encodings_note = generator(bora_idl, output: ['@BASENAME@.c', '@BASENAME@.h'],
  arguments: ['-I', meson.current_source_dir(), '-o', '@BUILD_DIR@', '@INPUT@'])

encodings_bora = executable('encodings-bora', 'stack.c', encodings_bora_code,
  encodings_note.process('demo/msg/Note.msg', preserve_path_from: meson.current_source_dir()),
  dependencies: [encodings_main, bora_dep], override_options: quick)
