pmd_sources += files(
  'port.c',
  'queue.c',
)
