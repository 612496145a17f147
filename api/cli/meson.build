cli_sources = files(
  'arguments.c',
  'capture.c',
  'commands.c',
  'describe.c',
  'doctor.c',
  'doctor_host.c',
  'doctor_port.c',
  'domain.c',
  'echo.c',
  'engines.c',
  'findings.c',
  'help.c',
  'hz.c',
  'inbox.c',
  'json_input.c',
  'listing.c',
  'ls.c',
  'main.c',
  'output.c',
  'pairs.c',
  'pcapng.c',
  'prometheus.c',
  'pub.c',
  'publication.c',
  'sample_encode.c',
  'sample_print.c',
  'sample_value.c',
  'serve.c',
  'snapshots.c',
  'stop.c',
  'subscription.c',
  'top.c',
  'top_screen.c',
  'type.c',
  'types.c',
  'why.c',
)

jansson = dependency('jansson', include_type: 'system')

# It links the library's insides: it reports on what the engine knows, by the engine's own rules.
cli_deps = [bora_inside_dep, idl_model_dep, cc.find_library('m'), jansson]

bora_cli = executable('bora', cli_sources,
  c_args: '-DBORA_VERSION="@0@"'.format(meson.project_version()),
  dependencies: cli_deps,
  install: true)
