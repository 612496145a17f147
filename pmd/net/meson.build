pmd_sources += files(
  'arp.c',
  'backlog.c',
  'checksum.c',
  'headers.c',
  'host.c',
  'icmp.c',
  'igmp.c',
  'reassembly.c',
  'set.c',
  'slow_path.c',
  'stack.c',
)
