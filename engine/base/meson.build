engine_sources += files(
  'heap.c',
  'log.c',
  'mailbox.c',
  'record_ring.c',
  'signal.c',
  'status.c',
  'timer.c',
)
