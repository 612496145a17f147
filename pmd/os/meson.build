pmd_sources += files(
  'bell.c',
  'error.c',
  'interface.c',
  'interface_use.c',
  'interface_watch.c',
  'memory.c',
  'numa.c',
  'pci_check.c',
  'section.c',
  'sysfs.c',
)
