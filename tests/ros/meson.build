# api/ros/core, with Debian's rosidl. The glue to rmw and the nodes need ROS 2: see run.sh.
rosidl_includes = []
foreach package : ['rcutils', 'rosidl_runtime_c', 'rosidl_runtime_cpp',
                   'rosidl_typesupport_interface', 'rosidl_typesupport_introspection_c',
                   'rosidl_typesupport_introspection_cpp']
  rosidl_includes += '-isystem/usr/include' / package
endforeach
rosidl = declare_dependency(compile_args: rosidl_includes,
                            dependencies: [cc.find_library('rosidl_runtime_c'), bora_dep, threads],
                            include_directories: root_include)

ros_core_sources = files('../../api/ros/core/language_cxx.cpp')
foreach name : ['context', 'description', 'discovery_info', 'endpoint', 'error', 'graph',
                'language_c', 'listing', 'loans', 'names', 'plan', 'serialiser', 'service',
                'settings', 'type', 'wait']
  ros_core_sources += files('../../api/ros/core' / name + '.c')
endforeach
ros_core = declare_dependency(
  link_with: static_library('ros-core', ros_core_sources, 'messages.c', dependencies: rosidl),
  dependencies: rosidl)
ros_check = declare_dependency(sources: '../support/check.c',
                               include_directories: [root_include, public_include, '../support'])

ros_reference = custom_target(input: 'reference.idl', output: ['reference.c', 'reference.h'],
                              command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
test('ros-wire',
     executable('ros-wire', 'test_wire.c', ros_reference, dependencies: [ros_core, criterion]),
     suite: 'unit', timeout: 120)

ros_contexts = executable('ros-contexts', 'contexts.c', dependencies: [ros_core, ros_check])
ros_cyclone = executable('ros-cyclone', 'cyclone.c', idlc_generator.process('with_header.idl'),
                         dependencies: [cyclone, ros_check])
ros_fastdds = executable('ros-fastdds', 'fastdds.cpp', fastddsgen_generator.process('add.idl'),
                         dependencies: fastdds, override_options: quick)
foreach name, programs : {'contexts': [ros_contexts],
                          'calls-cyclone': [ros_cyclone, ros_contexts],
                          'serves-cyclone': [ros_contexts, ros_cyclone],
                          'calls-fastdds': [ros_fastdds, ros_contexts],
                          'serves-fastdds': [ros_contexts, ros_fastdds]}
  # Fast DDS 2.9 deletes its statistics objects with the wrong size.
  test('ros-' + name, files('core.sh')[0], args: programs, suite: 'interop', timeout: 300,
       env: {'ASAN_OPTIONS': 'new_delete_type_mismatch=0'})
endforeach
