model_sources = files(
  'arena.c',
  'extent.c',
  'import.c',
  'keys.c',
  'layout.c',
  'table.c',
  'type.c',
)
