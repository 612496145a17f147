# A prefix that is laid out as an installed Cyclone DDS is, for programs that were written for its
# C++ API. No tool searches it unless told to, and every path out of it is relative.
compat = libdir / cyclone_compat_dir

to_bindir = run_command('realpath', '-ms', '--relative-to', compat / 'bin',
                        prefix / get_option('bindir'), check: true).stdout().strip()
to_libdir = '../..'
configure_file(input: 'idlc.sh', output: 'idlc', install_dir: compat / 'bin',
               configuration: {'to_bindir': to_bindir}, install_mode: 'rwxr-xr-x')

# A program that links Cyclone DDS's names needs Bora's at run time, and looks for them here.
major = meson.project_version().split('.')[0]
foreach theirs, ours : {'libddsc.so': 'libbora.so.' + major, 'libddscxx.so': 'libbora-cxx.so.' + major}
  foreach name : [theirs, ours]
    install_symlink(name, pointing_to: '..' / to_libdir / ours, install_dir: compat / 'lib')
  endforeach
endforeach

# Many projects name only this directory, so it has every header. One of them, cyclone_compat.hpp,
# is nowhere else: it makes a program follow Cyclone DDS's configuration.
foreach headers : ['../../include', '../../cxx/include', forwarding_dir, '../../cxx/cyclone/include',
                   'include']
  install_subdir(headers, install_dir: compat / 'include/ddscxx', strip_directory: true,
                 exclude_files: 'bora/meson.build')
endforeach

facts = {'version': meson.project_version(), 'cyclone_version': '11.0.1',
         'to_cmakedir': to_libdir / 'cmake/Bora'}
foreach name, libraries : {'CycloneDDS': '-lddsc', 'CycloneDDS-CXX': '-lddscxx -lddsc'}
  configure_file(input: name + 'Config.cmake.in', output: name + 'Config.cmake', format: 'cmake@',
                 configuration: facts, install_dir: compat / 'lib/cmake' / name)
  configure_file(input: 'ConfigVersion.cmake.in', output: name + 'ConfigVersion.cmake',
                 format: 'cmake@', configuration: facts, install_dir: compat / 'lib/cmake' / name)
  configure_file(input: 'package.pc.in', output: name + '.pc', install_dir: compat / 'lib/pkgconfig',
                 configuration: facts + {'name': name, 'libraries': libraries})
endforeach
install_data('Generate.cmake', install_dir: compat / 'lib/cmake/CycloneDDS-CXX/idlcxx')
