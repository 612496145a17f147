engine_sources += files(
  'announcement.c',
  'emit.c',
  'group_info.c',
  'parameter_list.c',
  'parse.c',
  'qos.c',
  'vendor.c',
)
