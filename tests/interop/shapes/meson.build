shape_idl = files('shape.idl')
bora_shapes = executable('bora-shapes',
  'main.c', 'options.c', 'publisher.c', 'session.c', 'subscriber.c',
  bora_idl_generator.process(shape_idl),
  include_directories: root_include, dependencies: bora_dep)

foreach name : ['lines', 'matching', 'delivery', 'timing', 'instances', 'presentation', 'terminal']
  test('shapes-' + name, files('shapes.sh')[0], args: name, env: interop_env,
       depends: bora_shapes, suite: 'interop', timeout: 300)
endforeach
