receive_sources = files('frames.c', 'messages.c', 'recycle.c', 'scene.c', 'script.c')
static_library('receive-fuzz-targets', receive_sources, dependencies: test_support)

packages = []
foreach dependency : library_deps
  packages += dependency.type_name() == 'pkgconfig' ? dependency.name() : []
endforeach
package_flags = run_command('pkg-config', '--cflags', '--libs', packages, check: true).stdout()

# The library comes last, and supplies only what is not on the receive path.
test('fuzz-receive', fuzz_run,
     args: ['150', '--', fuzz_includes, '-I' + meson.project_build_root() / 'tests/support',
            '-I' + meson.project_build_root() / 'api/include', '-I' + meson.project_build_root(),
            receive_sources, pmd_sources, engine_sources, cdr_sources, dcps_sources, test_types[0],
            files('../../sim/forge.c', '../../sim/network.c', '../../sim/port.c',
                  '../../support/check.c', '../../support/probe.c', '../../unit/pmd/frames.c'),
            '-Wl,--wrap=aligned_alloc,--wrap=free,--wrap=bora_memory_map,--wrap=bora_memory_unmap',
            libbora_inside, package_flags.split(), '-lrte_bus_vdev', '-lm'],
     env: {'BORA_FUZZ_TARGETS': 'frames messages'}, suite: 'fuzz', timeout: 600)
