subdir('cyclone')

# It has the library inside, so that a copy runs as a user who cannot see the build.
share_node = executable('share-node', 'node.c', 'stream.c',
  bora_idl_generator.process(keyed_seq_idl), dependencies: bora_inside_dep)

foreach words : [['robot', 'af_xdp'], ['robot_beside_kernel', 'xdp'], ['neighbours', 'xdp'],
                 ['permissions', 'xdp'], ['serve']]
  test('share-' + words[0], files('share.sh')[0], args: words, env: interop_env, timeout: 300,
       depends: [share_hub, share_node, bora_cli, peer_bora, peer_cyclone],
       suite: words.length() > 1 ? ['interop', 'root'] : 'interop')
endforeach

share_threads_test = executable('share-threads-test',
  'threads.c', '../unit/pmd/sandbox.c', '../unit/pmd/tsan.c',
  dependencies: pmd_only, export_dynamic: true)
test('share-threads', share_threads_test, suite: ['unit', 'threads'], timeout: 120)

# Only that it runs: it fails if a responder does not answer.
test('guest-bench', bora_guest_bench, args: ['1', '500', '2088'], suite: 'bench', timeout: 120)
