cli_sources = files(
  'commands.c',
  'help.c',
  'main.c',
  'serve.c',

  # What every command stands on.
  'base/arguments.c',
  'base/engine.c',
  'base/output.c',
  'base/stop.c',

  # ls and why: a domain, as a participant of its own sees it.
  'discovery/describe.c',
  'discovery/domain.c',
  'discovery/findings.c',
  'discovery/listing.c',
  'discovery/ls.c',
  'discovery/pairs.c',
  'discovery/partitions.c',
  'discovery/why.c',

  # echo, hz, pub and type.
  'topic/audience.c',
  'topic/echo.c',
  'topic/hz.c',
  'topic/sample_queue.c',
  'topic/json_input.c',
  'topic/offered_qos.c',
  'topic/pub.c',
  'topic/publication.c',
  'topic/json_change.c',
  'topic/writer_scope.c',
  'topic/subscription.c',
  'topic/type.c',
  'topic/type_choice.c',

  # What keeps any vendor's samples in a file.
  'store/database.c',
  'store/profile.c',

  # The durability service.
  'durability/history.c',
  'durability/relays.c',
  'durability/service.c',
  'durability/store.c',

  # Samples as JSON.
  'sample/encode.c',
  'sample/print.c',
  'sample/value.c',

  # top and capture, which call running engines' monitors.
  'monitor/capture.c',
  'monitor/engines.c',
  'monitor/pcapng.c',
  'monitor/prometheus.c',
  'monitor/screen.c',
  'monitor/snapshots.c',
  'monitor/top.c',

  # record, play and info.
  'recording/bag_files.c',
  'recording/bag_reader.c',
  'recording/bag_writer.c',
  'recording/event_ring.c',
  'recording/info.c',
  'recording/owners.c',
  'recording/play.c',
  'recording/player.c',
  'recording/readers.c',
  'recording/receiver.c',
  'recording/record.c',
  'recording/ros.c',
  'recording/source.c',

  # doctor.
  'doctor/doctor.c',
  'doctor/host.c',
  'doctor/port.c',
)

jansson = dependency('jansson', include_type: 'system')
sqlite = dependency('sqlite3', include_type: 'system')
yaml = dependency('yaml-0.1', include_type: 'system')
zlib = dependency('zlib', include_type: 'system')

# It links the library's insides: it reports on what the engine knows, by the engine's own rules.
bora_cli = executable('bora', cli_sources,
  c_args: '-DBORA_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [bora_inside_dep, idl_model_dep, cc.find_library('m'), jansson, sqlite, yaml, zlib],
  install: true)
