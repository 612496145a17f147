spray = executable('spray', 'spray.c', '../unit/pmd/sandbox.c', '../unit/pmd/tsan.c',
  dependencies: test_support, export_dynamic: true)
foreach name : ['2', '4', 'wakeup']
  test('nic-spray-' + name, spray, args: name, suite: ['unit', 'threads'], timeout: 120)
endforeach

test('nic-machine', executable('machine-test', 'test_machine.c', '../unit/pmd/main.c',
                               '../unit/pmd/sandbox.c', dependencies: [test_support, criterion]),
     args: '--jobs=1', suite: 'unit')

test('nic-drivers',
     executable('drivers-test', 'mock.c', 'test_drivers.c', '../unit/pmd/frames.c',
                '../unit/pmd/main.c', '../unit/pmd/ports.c', '../unit/pmd/sandbox.c',
                '../../bench/floor/wire_dpdk.c',
                link_args: '-Wl,--wrap=bora_pci_check,--wrap=bora_eal_start',
                dependencies: [pmd_only, criterion]),
     args: '--jobs=1', suite: 'unit', timeout: 120)

if get_option('b_sanitize') == 'none'
  mirror = executable('mirror', 'mirror.c', bora_idl_generator.process(keyed_seq_idl),
                      dependencies: bora_inside_dep)
  caller = executable('caller', 'caller.c', idlc_generator.process(keyed_seq_idl),
                      include_directories: root_include,
                      dependencies: dependency('CycloneDDS', include_type: 'system'))
  # Emulated CPUs wait for each other, so under load it takes several times as long.
  test('nic-pci', files('pci.sh')[0], suite: 'nic', is_parallel: false, timeout: 600,
       args: [meson.project_build_root() / '../build-kernel', mirror, caller, bora_cli])
endif
