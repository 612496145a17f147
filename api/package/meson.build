# What is installed beside the programs and the shared library.
prefix = get_option('prefix')
libdir = prefix / get_option('libdir')

install_subdir('../include/bora', install_dir: get_option('includedir'),
               exclude_files: 'meson.build')
# Apart, so that <dds/...> hides nothing of Cyclone DDS's from a program that does not ask for it.
install_subdir('../cxx/include', install_dir: get_option('includedir') / 'bora-cxx',
               strip_directory: true)

# One object, so that the library's insides cannot clash with a program's names.
libbora_static = custom_target('libbora-static',
  input: [libbora_inside, libbora],
  output: ['libbora.a', 'libbora-static.a'],
  command: [find_program('static_library.sh'), '@INPUT@', '@OUTPUT@', ' '.join(cc.cmd_array()),
            lto_args.length() > 0 ? [speed_args, lto_args[0], '-flinker-output=nolto-rel'] : []],
  install: true,
  install_dir: get_option('libdir'),
  install_tag: 'devel')

cyclone_compat_dir = 'bora/cyclone-compat'
pc_variables = {'bora_idl': '${prefix}' / get_option('bindir') / 'bora-idl'}
if has_cxx_api
  pc_variables += {'cyclone_compat': '${libdir}' / cyclone_compat_dir}
  subdir('cyclone')
endif

# DPDK is not named as a requirement: its flags would change how the user's program is compiled.
foreach name, summary : {'bora': '', 'bora-static': ', linked into the program'}
  import('pkgconfig').generate(name: name,
    description: 'A DDS engine that bypasses the kernel' + summary,
    libraries: ['-L${libdir}', '-l' + name],
    variables: pc_variables)
endforeach

cmake_dir = libdir / 'cmake/Bora'
foreach name : ['BoraConfig.cmake', 'BoraConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, format: 'cmake@', install_dir: cmake_dir,
    configuration: {'version': meson.project_version(), 'cmakedir': cmake_dir, 'libdir': libdir,
                    'bindir': prefix / get_option('bindir'),
                    'includedir': prefix / get_option('includedir')})
endforeach
install_data('BoraIdl.cmake', install_dir: cmake_dir)

configure_file(input: 'bora-durability.service.in', output: 'bora-durability.service',
  configuration: {'bindir': prefix / get_option('bindir')}, install_dir: 'lib/systemd/system')

completions = get_option('datadir') / 'bash-completion/completions'
install_data('completion.bash', rename: 'bora', install_dir: completions)
foreach program : ['bora-idl', 'bora-perf']
  install_symlink(program, pointing_to: 'bora', install_dir: completions)
endforeach

install_man('../../docs/man/bora-idl.1', '../../docs/man/bora-perf.1', '../../docs/man/bora.7')
manual = []
if not meson.is_cross_build()
  manual = custom_target(output: 'bora.1', input: '../../docs/man/bora.1.in', capture: true,
    command: [find_program('manual.sh'), '@INPUT@', bora_cli],
    install: true, install_dir: get_option('mandir') / 'man1')
endif

documents = get_option('datadir') / 'doc/bora'
install_data('../../README.md', '../../CHANGELOG.md', '../../CONTRIBUTING.md',
             install_dir: documents)
install_subdir('../../docs', install_dir: documents, exclude_directories: 'man')
foreach example : ['standalone', 'standalone-cxx']
  install_subdir('../examples' / example, install_dir: documents / 'examples')
endforeach
