pmd_sources += files(
  'ip6.c',
  'pool.c',
  'port.c',
  'region.c',
)
