engine_sources += files(
  'match.c',
  'rcu.c',
  'table.c',
)
