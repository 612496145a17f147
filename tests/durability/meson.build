durability_support = declare_dependency(
  link_with: static_library('durability-support', 'service.c', include_directories: root_include))
durability_env = {'BORA': bora_cli.full_path()}

durability_cases = executable('durability-cases', 'cases.c', '../unit/pmd/sandbox.c',
                              dependencies: [durability_support, test_support])
foreach name : ['policies', 'restarts', 'refusals', 'full-disk', 'formats', 'commands', 'groups']
  test('durability-' + name, durability_cases, args: [name, meson.current_source_dir()],
       env: durability_env, depends: bora_cli, suite: 'interop', timeout: 300)
endforeach

test('durability-kills',
     executable('durability-kills', 'kills.c', '../unit/pmd/sandbox.c',
                dependencies: [durability_support, test_support]),
     args: ['20', '1'], env: durability_env, depends: bora_cli, suite: 'interop', timeout: 300)

durability_peers = executable('durability-peers', 'peers.c',
  objects: policies.extract_objects('harness.c', 'sample.c', 'stack_bora.c', 'stack_cyclone.c'),
  link_with: policy_fastdds, dependencies: [durability_support, policy_types])
test('durability-cyclone', durability_peers, args: 'cyclone', env: durability_env,
     depends: bora_cli, suite: 'interop', timeout: 300)
# Fast DDS 2.9 deletes its statistics objects with the wrong size.
test('durability-fastdds', durability_peers, args: 'fastdds',
     env: durability_env + {'ASAN_OPTIONS': 'new_delete_type_mismatch=0'}, depends: bora_cli,
     suite: 'interop', timeout: 300)

test('durability-bench', files('../../bench/durability/run.sh')[0],
     args: [meson.project_build_root(), '1000'], depends: [bora_cli, durability_bench],
     suite: 'interop', timeout: 300)
