project('greeter', 'c', default_options: ['buildtype=release'])

# An installed Bora, or else the one in subprojects/bora.
bora = dependency('bora', fallback: 'bora')
idl = generator(find_program('bora-idl'),
  output: ['@BASENAME@.c', '@BASENAME@.h'],
  depfile: '@BASENAME@.d',
  arguments: ['-o', '@BUILD_DIR@', '--depfile', '@DEPFILE@', '@INPUT@'])

executable('greeter', 'greeter.c', idl.process('greeting.idl'), dependencies: bora)
