pmd_sources += files(
  'borrower.c',
  'lender.c',
  'lending.c',
  'link.c',
  'neighbours.c',
  'fd_passing.c',
  'port.c',
  'queue.c',
  'rendezvous.c',
  'ring.c',
  'segment.c',
)
