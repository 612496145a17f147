# Debian keeps the headers in a folder for their version, and has no pkg-config file.
iceoryx_headers = run_command('sh', '-c', 'ls -d "$0"/usr/include/iceoryx/v* | tail -n 1',
                              meson.get_external_property('sys_root', ''), check: true)
iceoryx_include = iceoryx_headers.stdout().strip()
executable('contest-iceoryx', 'main.c',
           c_args: iceoryx_include == '' ? [] : ['-isystem', iceoryx_include],
           dependencies: [bench_common, cc.find_library('iceoryx_binding_c')])
