libbpf = dependency('libbpf', version: '>= 1.0', include_type: 'system', required: false)
clang = find_program('clang', native: true, required: false)
bpf_target = ['-target', host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb']

xdp_lacks = []
foreach need, met : {
  '-Dxdp=enabled': not get_option('xdp').disabled(),
  'libbpf 1.0': libbpf.found(),
  'a clang that compiles for BPF': clang.found() and run_command(
    clang, bpf_target, '-x', 'c', '-S', '/dev/null', '-o', '-', check: false).returncode() == 0,
}
  xdp_lacks += met ? [] : need
endforeach
has_xdp = xdp_lacks.length() == 0
xdp_needs = 'it needs ' + ' and '.join(xdp_lacks)
get_option('xdp').require(has_xdp, error_message: xdp_needs)
summary('xdp:', has_xdp ? 'yes' : 'left out: ' + xdp_needs, section: 'Ports')

configure_file(output: 'config.h', configuration: {
  'BORA_XDP_LEFT_OUT': has_xdp ? false : '"this Bora was built without xdp:, as @0@"'.format(xdp_needs)})
if not has_xdp
  subdir_done()
endif
pmd_deps += libbpf

# The XDP program is part of the library, so nothing has to be found when it runs. It takes only
# fixed-width types from the kernel's headers, and so any architecture's will do.
bpf_includes = ['-I', meson.project_source_root()]
foreach directory : [libbpf.get_variable('includedir'),
                     '/usr/include' / host_machine.cpu_family() + '-linux-gnu',
                     '/usr/include' / build_machine.cpu_family() + '-linux-gnu']
  bpf_includes += ['-idirafter', directory]
endforeach

xdp_object = custom_target(input: 'filter.bpf.c', output: 'filter.bpf.o', depfile: 'filter.bpf.d',
  command: [clang, bpf_target, '-O2', '-g', '-Wall', '-Wextra', '-ffile-compilation-dir=.',
            '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()), bpf_includes,
            '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])

# Never built: it gives clang-tidy a command for the file.
static_library('xdp-lint', 'filter.bpf.c', include_directories: root_include, build_by_default: false)

pmd_sources += files('filter.c', 'next_hops.c', 'memberships.c', 'port.c', 'queue.c', 'routes.c',
                     'sockets.c')
pmd_sources += custom_target(input: xdp_object, output: 'filter_object.c', capture: true,
                             command: [find_program('embed.sh'), '@INPUT@'])
