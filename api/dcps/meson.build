dcps_sources = files(
  'counters.c',
  'engine.c',
  'error.c',
  'participant.c',
  'qos.c',
  'reader.c',
  'settings.c',
  'take.c',
  'topic.c',
  'write.c',
  'writer.c',
)
