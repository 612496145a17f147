pmd_sources += files(
  'error.c',
  'interface.c',
  'interface_use.c',
  'interface_watch.c',
  'memory.c',
  'numa.c',
  'read_section.c',
  'sysfs.c',
  'unix_socket.c',
  'wakeup.c',
)
