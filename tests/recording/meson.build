test('recording-properties',
     executable('recording-properties', 'properties.c',
                objects: bora_cli.extract_objects(
                  'base/output.c', 'base/stop.c', 'discovery/partitions.c', 'recording/bag_files.c',
                  'recording/bag_reader.c', 'recording/event_ring.c', 'recording/ros.c',
                  'store/database.c', 'store/profile.c'),
                dependencies: [bora_inside_dep, idl_model_dep, jansson, sqlite, yaml, zlib]),
     args: files('version_1.db3'), workdir: meson.current_build_dir(), suite: 'unit', timeout: 120)

foreach script, cases : {'peers': ['cyclone', 'fastdds', 'bora', 'policies', 'ownership',
                                   'untyped', 'stored', 'choices'],
                         'faults': ['suspended', 'lossy', 'killed', 'full'],
                         'files': ['usage', 'version_1', 'ros_bag', 'bad']}
  foreach name : cases
    test('recording-@0@-@1@'.format(script, name), files(script + '.sh')[0], args: [name, 'udp'],
         env: interop_env, suite: 'interop', timeout: 300,
         depends: [bora_cli, cli_cyclone, peer_bora, peer_cyclone, peer_fastdds, encodings_bora,
                   encodings_cyclone, encodings_fastdds])
  endforeach
endforeach
