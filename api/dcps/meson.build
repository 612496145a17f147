dcps_sources = files(
  'counters.c',
  'engine.c',
  'error.c',
  'keys.c',
  'participant.c',
  'placement.c',
  'qos.c',
  'reader.c',
  'settings.c',
  'sources.c',
  'take.c',
  'topic.c',
  'write.c',
  'writer.c',
)
dcps_deps = [dependency('inih', include_type: 'system')]
