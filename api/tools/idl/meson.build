idl_model_sources = model_sources + files(
  'parse/annotation.c', 'parse/annotation_name.c', 'parse/comment.c',
  'parse/cursor.c', 'parse/expression.c', 'parse/idl.c', 'parse/idl_aggregate.c',
  'parse/idl_bitset.c', 'parse/idl_enum.c', 'parse/idl_interface.c', 'parse/idl_pragma.c',
  'parse/idl_type.c', 'parse/lexer.c', 'parse/literal.c', 'parse/load.c', 'parse/msg.c',
  'parse/msg_value.c', 'parse/omission.c', 'parse/preprocessor.c', 'parse/ros.c',
  'parse/source.c', 'parse/spelling.c', 'parse/symbols.c')
# What any back end needs.
idl_backend_sources = xtypes_describe_sources + files(
  'backend/code.c', 'backend/description.c', 'backend/descriptor.c', 'backend/file.c',
  'backend/functions.c', 'backend/key.c', 'backend/key_payload.c', 'backend/put.c',
  'backend/read.c', 'backend/read_value.c', 'backend/reset.c', 'backend/run.c', 'backend/text.c',
  'backend/type_objects.c', '../../types/cdr/reader.c')
idl_generator_sources = idl_backend_sources + files(
  'c/accessors.c', 'c/calls.c', 'c/declarations.c', 'c/exports.c', 'c/generate.c', 'c/header.c',
  'c/names.c', 'c/scope.c', 'c/storage.c',
  'cxx/classes.c', 'cxx/declarations.c', 'cxx/generate.c', 'cxx/names.c', 'cxx/operators.c',
  'cxx/storage.c')
idl_reserved_names = []
foreach language : ['c', 'cxx']
  idl_reserved_names += custom_target(output: language + '_reserved.c',
    depfile: language + '_reserved.d',
    depend_files: idl_generator_sources,
    command: [find_program('c/reserved.sh'), language, '@OUTPUT@', '@DEPFILE@',
              meson.get_compiler('c').cmd_array()])
endforeach
idl_generator_sources += idl_reserved_names

# The type model and its front ends, for any tool that loads types at run time.
idl_model_dep = declare_dependency(
  link_with: static_library('bora-model', idl_model_sources,
    include_directories: [root_include, public_include],
    dependencies: cdr_deps,
    gnu_symbol_visibility: 'hidden'),
  include_directories: [root_include, public_include],
  dependencies: cdr_deps)

idl_c_dep = declare_dependency(
  link_with: static_library('bora-idl-c', idl_generator_sources, dependencies: idl_model_dep),
  dependencies: idl_model_dep)

bora_idl = executable('bora-idl', 'main.c', 'output.c',
  c_args: '-DBORA_VERSION="@0@"'.format(meson.project_version()),
  dependencies: idl_c_dep,
  install: true)
if meson.can_run_host_binaries()
  meson.override_find_program('bora-idl', bora_idl)
else
  bora_idl = find_program('bora-idl', native: true, version: meson.project_version())
endif

bora_idl_generator = generator(bora_idl,
  output: ['@BASENAME@.c', '@BASENAME@.h'],
  depfile: '@BASENAME@.d',
  arguments: ['-o', '@BUILD_DIR@', '--depfile', '@DEPFILE@', '@EXTRA_ARGS@', '@INPUT@'])
bora_idl_cxx_generator = generator(bora_idl,
  output: ['@BASENAME@.cpp', '@BASENAME@.hpp'],
  depfile: '@BASENAME@.cpp.d',
  arguments: ['--language', 'c++', '-o', '@BUILD_DIR@', '--depfile', '@DEPFILE@', '@EXTRA_ARGS@',
              '@INPUT@'])
# What that code includes, besides the public C headers.
cxx_include = include_directories('../../cxx/include')
