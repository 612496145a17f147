pmd_sources += files(
  'connection.c',
  'guest.c',
  'guest_bindings.c',
  'guest_queue.c',
  'owner.c',
  'owner_bindings.c',
  'owner_guests.c',
  'owner_queue.c',
  'protocol.c',
)
