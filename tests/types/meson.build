cyclone = dependency('CycloneDDS', include_type: 'system')
idlc = [find_program('idlc'), '-Wno-implicit-extensibility', '-Wno-inherit-appendable',
        '-o', '@OUTDIR@']

# Types for both compilers: a corpus, seeded random ones, and ROS 2 messages.

random_idl = executable('random-idl', 'random_idl.c', include_directories: root_include)
shared_idl = {'random': custom_target(output: 'random.idl', command: [random_idl, '1', '36'],
                                      capture: true)}
foreach name : ['common', 'corpus', 'keylist', 'recursive']
  shared_idl += {name: files('idl' / name + '.idl')}
endforeach
extras_idl = files('idl/extras.idl')

ros_dir = meson.current_source_dir() / 'ros'
ros_shapes = []
foreach package, names : {
  'builtin_interfaces': ['Time'],
  'geometry_msgs': ['Point', 'Pose', 'PoseWithCovariance', 'Quaternion', 'Twist',
                    'TwistWithCovariance', 'Vector3'],
  'nav_msgs': ['Odometry'],
  'robot_msgs': ['BodyState', 'HumanoidState', 'MotorState'],
  'sensor_msgs': ['Image', 'Imu', 'JointState', 'PointCloud2', 'PointField'],
  'std_msgs': ['Header'],
}
  foreach name : names
    ros_shapes += ros_dir / package / 'msg' / name + '.msg'
  endforeach
endforeach
ros_interfaces = run_command('find', '/usr/share/test_interface_files/msg', '-name', '*.msg',
                             check: true).stdout().split()
ros_messages = ros_shapes + ros_interfaces

corpus_dir = meson.current_source_dir() / 'idl'
corpus_code_dir = meson.current_build_dir()
corpus_code = []
foreach name, idl : shared_idl + {'extras': extras_idl}
  corpus_code += custom_target(name + '-bora', input: idl, output: [name + '.c', name + '.h'],
                               command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'],
                               depend_files: shared_idl['common'])
endforeach
# Optimising code that a sanitizer has instrumented takes ten times as long.
corpus_library = static_library('corpus', corpus_code, dependencies: bora_dep,
  override_options: get_option('b_sanitize') == 'none' ? [] : ['optimization=0'])
ros_library = static_library('ros-messages',
  bora_idl_generator.process(ros_shapes, preserve_path_from: ros_dir),
  bora_idl_generator.process(ros_interfaces, preserve_path_from: '/usr/share'),
  dependencies: bora_dep, override_options: ['optimization=0'])

print_ros = executable('print-ros', 'print_ros.c', dependencies: idl_model_dep)
ros_as_idl = custom_target(output: 'ros.idl', input: ros_messages, capture: true,
                           command: [print_ros, ros_dir, '@INPUT@'])
subdir('cyclone')

catalog_sources = files('support/catalog.c', 'support/value.c')
types_support = declare_dependency(
  link_with: static_library('types-support', catalog_sources,
    'support/cyclone_codec.c', 'support/cyclone_peer.c', 'support/node.c', '../unit/pmd/sandbox.c',
    dependencies: [idl_model_dep, bora_dep, cyclone]),
  dependencies: [idl_model_dep, bora_dep, cyclone])
# Programs find descriptors by name, so they need all of them, and export_dynamic.
all_types = declare_dependency(
  link_whole: [corpus_library, ros_library, cyclone_library],
  include_directories: ros_library.private_dir_include(),
  dependencies: types_support)

shared_files = [shared_idl['random'], shared_idl['corpus'], shared_idl['keylist'],
                shared_idl['recursive']]
test('types-round-trip',
     executable('round-trip', 'round_trip.c', dependencies: all_types, export_dynamic: true),
     args: [shared_files, extras_idl, ros_messages], suite: 'unit', timeout: 120)

# idlc 0.10 has no wide strings. Fast DDS is the peer for those.
foreach message : ros_messages
  if not message.endswith('WStrings.msg')
    shared_files += message
  endif
endforeach
test('types-cyclone-bytes',
     executable('cyclone-bytes', 'cyclone_bytes.c', dependencies: all_types, export_dynamic: true),
     args: shared_files, suite: 'unit', timeout: 120)

test('types',
     executable('types-test', 'test_diagnostics.c', 'test_dialects.c',
                'test_evolution.c', 'test_keys.c',
                'test_assorted.c', 'test_parameters.c', 'test_ros.c', 'test_storage.c', 'test_values.c', 'test_view.c',
                dependencies: [all_types, idl_c_dep, criterion]),
     suite: 'unit', timeout: 120)

public_include_dir = meson.project_source_root() / 'api/include'
test('types-command', find_program('command.sh'),
     args: [bora_idl, public_include_dir, corpus_dir],
     suite: 'unit', timeout: 120)
test('types-names', find_program('names.sh'), args: [bora_idl, meson.project_source_root()],
     suite: 'unit', timeout: 300)
test('types-ros-idl', find_program('ros_idl.sh'),
     args: [bora_idl, print_ros, public_include_dir, ros_messages], suite: 'unit', timeout: 120)
sanitizers = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
test('types-recipes', find_program('recipes.sh'),
     args: [files('../../docs/types.md'), bora_idl, libbora, public_include_dir, sanitizers],
     suite: 'unit', timeout: 120)

cyclone_wire = executable('cyclone-wire', 'cyclone_wire.c', dependencies: all_types,
                          export_dynamic: true)
test('types-cyclone-wire', cyclone_wire, args: shared_files, suite: 'interop', timeout: 120)
test('types-cyclone-wire-hashes', cyclone_wire, args: ['--key-hashes', shared_files],
     suite: 'interop', timeout: 120)
test('types-cyclone-uses', executable('cyclone-uses', 'cyclone_uses.c', dependencies: all_types),
     suite: 'interop', timeout: 120)
subdir('fastdds')
subdir('cxx')
