# fastddsgen also makes a core.h.
core_bora = custom_target(input: core_idl, output: ['core.c', 'core.h'],
                          command: [bora_idl, '--wchar32', '-o', '@OUTDIR@', '@INPUT@'])
