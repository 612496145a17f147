test('cli-samples',
     executable('cli-samples', 'samples.c',
                objects: bora_cli.extract_objects('base/output.c', 'sample/encode.c',
                                                  'sample/print.c', 'sample/value.c'),
                dependencies: [xtypes_inside, all_types, jansson], export_dynamic: true),
     args: [shared_idl['random'], shared_idl['corpus'], shared_idl['recursive'], extras_idl,
            ros_messages],
     suite: 'unit', timeout: 120)

cli_cyclone = executable('cli-cyclone', 'cyclone.c', idlc_generator.process('types.idl'),
                         dependencies: cyclone)

foreach script, cases : {'why': ['pairs', 'absent', 'unreachable', 'paths'],
                         'commands': ['usage', 'ls', 'echo', 'stalled_echo', 'pub', 'fastdds',
                                      'partitions', 'replay', 'latch',
                                      'itself']}
  foreach name : cases
    test('cli-@0@-@1@'.format(script, name), files(script + '.sh')[0], args: [name, 'udp'],
         env: interop_env, depends: [bora_cli, cli_cyclone, peer_bora, peer_fastdds],
         suite: 'interop', timeout: 300)
  endforeach
endforeach
