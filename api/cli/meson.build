cli_sources = files(
  'arguments.c',
  'commands.c',
  'help.c',
  'main.c',
  'output.c',
  'stop.c',
)

# It links the library's insides: it reports on what the engine knows, by the engine's own rules.
cli_deps = [bora_inside_dep, dependency('jansson', include_type: 'system')]

bora_cli = executable('bora', cli_sources,
  c_args: '-DBORA_VERSION="@0@"'.format(meson.project_version()),
  dependencies: cli_deps,
  install: true)
