engine_sources += files(
  'announcement.c',
  'emit.c',
  'parameter_list.c',
  'parse.c',
  'qos.c',
  'vendor.c',
)
