interop_env = {'BORA_BUILD': meson.project_build_root()}
interop_programs = [bora_perf, bora_scale, peer_bora, peer_cyclone, peer_fastdds]

# Each is [script, case, port, peer], the last two if it takes them.
interop_cases = [['ddsperf', 'loopback_defaults'], ['ddsperf', 'data_as_ping', 'udp'],
                 ['peers', 'second_reader', 'udp']]
foreach name : ['errors', 'no_match', 'interrupt', 'memif', 'duration', 'sweep', 'fan_out', 'load',
                'loss', 'crowd']
  interop_cases += [['perf', name]]
endforeach
foreach port : ['udp', 'af_xdp']
  foreach name : ['reliable', 'best_effort', 'flood']
    interop_cases += [['ddsperf', name, port]]
  endforeach
  interop_cases += [['peers', 'fan_out', port]]
  foreach peer : ['cyclone', 'fastdds']
    foreach name : ['reliable', 'best_effort', 'repair', 'first_write', 'delayed_discovery',
                    'late_joiner', 'instances', 'incompatible', 'leaving', 'static_peers',
                    'decoding']
      interop_cases += [['peers', name, port, peer]]
    endforeach
  endforeach
endforeach

interop_cases += [['ddsperf', 'flood', 'xdp'], ['peers', 'reliable', 'xdp', 'fastdds']]

foreach peer : ['cyclone', 'fastdds']
  interop_cases += [['faults', 'loss', 'udp', peer], ['faults', 'loss', 'af_xdp', peer],
                    ['faults', 'expiry', 'udp', peer]]
endforeach
interop_cases += [['faults', 'groups', 'af_xdp', 'cyclone'],
                  ['faults', 'unverified_group', 'udp', 'fastdds'],
                  ['faults', 'dead_addresses', 'af_xdp', 'fastdds'],
                  ['faults', 'link_flaps', 'udp', 'cyclone'],
                  ['faults', 'link_flaps', 'af_xdp', 'cyclone'], ['faults', 'snooping', 'af_xdp']]
foreach name : ['discovery_group', 'only_discovery_multicast', 'two_participants']
  interop_cases += [['faults', name, 'udp', 'cyclone']]
endforeach

foreach peer : ['cyclone', 'fastdds']
  foreach name : ['first_samples', 'black_hole', 'jumbo_on_one_side', 'router', 'one_way']
    interop_cases += [['paths', name, 'udp', peer]]
  endforeach
endforeach
interop_cases += [['paths', 'black_hole', 'af_xdp', 'cyclone'], ['paths', 'black_hole', 'xdp', 'fastdds'],
                  ['paths', 'group', 'udp', 'cyclone'], ['paths', 'addresses', 'udp', 'fastdds']]

foreach peer : ['cyclone', 'fastdds']
  foreach name : ['following', 'second_address', 'this_host', 'ip6', 'ip6_peers']
    interop_cases += [['interfaces', name, 'udp', peer]]
  endforeach
endforeach
interop_cases += [['interfaces', 'following', 'udp', 'bora'], ['interfaces', 'auto', 'udp', 'bora'],
                  ['interfaces', 'following', 'xdp', 'cyclone'],
                  ['interfaces', 'second_address', 'xdp', 'bora'],
                  ['interfaces', 'following', 'via', 'bora'],
                  ['interfaces', 'private', 'udp', 'cyclone'], ['interfaces', 'ip6', 'udp', 'bora']]
foreach name : ['no_multicast', 'discovery_multicast', 'domain_tag']
  interop_cases += [['interfaces', name, 'udp', 'cyclone']]
endforeach
foreach port : ['udp', 'xdp', 'af_xdp']
  interop_cases += [['interfaces', 'ttl', port]]
endforeach

foreach words : interop_cases
  arguments = []
  foreach i : range(1, words.length())
    arguments += words[i]
  endforeach
  # These mostly wait, so the sanitizer builds, which run `interop`, leave them out.
  suite = words[1] in ['expiry', 'snooping', 'link_flaps'] or words[0] == 'paths' ? 'faults' : 'interop'
  test('-'.join(words), files(words[0] + '.sh')[0], args: arguments, env: interop_env,
       depends: interop_programs, suite: 'af_xdp' in words or 'xdp' in words or 'via' in words ? [suite, 'root'] : suite,
       timeout: 300)
endforeach

test('library', files('library.sh')[0], suite: 'interop',
     args: [libbora, meson.project_source_root() / 'api/include',
            meson.project_build_root() / 'api/include', cxx.cmd_array()])

foreach words : [['hello'], ['robot'], ['robot', 'udp:lo'], ['service']]
  test('examples-' + '-'.join(words).underscorify(), files('examples.sh')[0], args: words,
       env: interop_env, depends: examples, suite: 'interop', timeout: 300)
endforeach

test('tutorial', files('tutorial.sh')[0], suite: 'interop', timeout: 300,
     args: [files('../../docs/tutorial.md'), bora_idl, libbora, public_include_dir, sanitizers])

subdir('shapes')
