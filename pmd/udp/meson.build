pmd_sources += files(
  'bindings.c',
  'port.c',
  'queue.c',
  'receive.c',
  'send.c',
  'socket.c',
)
