engine_sources += files(
  'capture.c',
  'monitor.c',
  'snapshot.c',
  'tap.c',
)
