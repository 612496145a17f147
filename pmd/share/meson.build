pmd_sources += files(
  'attachment.c',
  'bindings.c',
  'claims.c',
  'guest.c',
  'guest_queue.c',
  'guests.c',
  'owner.c',
  'owner_queue.c',
  'protocol.c',
)
