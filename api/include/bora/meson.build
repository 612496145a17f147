builtin_types = custom_target('builtin-types',
  input: 'builtin.idl',
  output: ['builtin.c', 'builtin.h'],
  command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'],
  install: true,
  install_dir: [false, get_option('includedir') / 'bora'])
