pmd_sources += files(
  'borrower.c',
  'lender.c',
  'lending.c',
  'link.c',
  'neighbours.c',
  'port.c',
  'queue.c',
  'rendezvous.c',
  'ring.c',
  'segment.c',
)
