foreach script, cases : {'peers': ['policies', 'ownership', 'choices'],
                         'faults': ['suspended', 'lossy', 'killed', 'full'],
                         'files': ['usage', 'version_1', 'ros_bag', 'bad']}
  foreach name : cases
    test('recording-@0@-@1@'.format(script, name), files(script + '.sh')[0], args: [name, 'udp'],
         env: interop_env, suite: 'interop', timeout: 300,
         depends: [bora_cli, cli_cyclone, peer_bora, peer_cyclone, peer_fastdds, encodings_bora,
                   encodings_cyclone, encodings_fastdds])
  endforeach
endforeach
