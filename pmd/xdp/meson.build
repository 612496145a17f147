# The XDP program is part of the library, so nothing has to be found when it runs. It takes only
# fixed-width types from the kernel's headers, and so any architecture's will do.
bpf_includes = ['-I', meson.project_source_root()]
foreach directory : [libbpf.get_variable('includedir'),
                     '/usr/include' / host_machine.cpu_family() + '-linux-gnu',
                     '/usr/include' / build_machine.cpu_family() + '-linux-gnu']
  bpf_includes += ['-idirafter', directory]
endforeach

xdp_object = custom_target(input: 'filter.bpf.c', output: 'filter.bpf.o', depfile: 'filter.bpf.d',
  command: [find_program('clang', native: true),
            '-target', host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb',
            '-O2', '-g', '-Wall', '-Wextra', '-ffile-compilation-dir=.',
            '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()), bpf_includes,
            '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])

# Never built: it gives clang-tidy a command for the file.
static_library('xdp-lint', 'filter.bpf.c', include_directories: root_include, build_by_default: false)

pmd_sources += files('filter.c', 'hops.c', 'memberships.c', 'port.c', 'queue.c', 'routes.c',
                     'sockets.c')
pmd_sources += custom_target(input: xdp_object, output: 'filter_object.c', capture: true,
                             command: [find_program('embed.sh'), '@INPUT@'])
