# idlc's code has the same file names as bora-idl's.
cdr_bench_cyclone_code = custom_target(input: cdr_bench_idl, output: ['types.c', 'types.h'],
  command: [find_program('idlc'), '-t', '-x', 'final', '-o', '@OUTDIR@', '@INPUT@'])
