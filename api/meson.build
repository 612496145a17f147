subdir('types/cdr')
subdir('types/model')
subdir('types/payload')
subdir('types/xtypes')
subdir('types/filter')
subdir('tools/idl')
subdir('dcps')
subdir('include/bora')

# libmd comes first: DPDK brings in libbsd, which has deprecated copies of its functions.
library_deps = cdr_deps + dcps_deps + engine_deps + pmd_deps

# Apart, so that its descriptors are exported.
libbora_builtin = static_library('bora-builtin', builtin_types, include_directories: public_include,
  pic: true)

# Only the shared library is optimised across files: tests link the ordinary code beside it.
speed_args = cc.get_supported_arguments('-fno-plt', '-fno-semantic-interposition')
lto_args = []
if get_option('lto') and get_option('optimization') in ['2', '3'] and cc.get_id() == 'gcc'
  # Small structs are better moved field by field: a vector load of fresh fields stalls, and so
  # does `rep stos`. DPDK's -march would tune for a CPU of 2008.
  lto_args = ['-flto=auto', '-ffat-lto-objects', '-fno-tree-slp-vectorize'] + cc.get_supported_arguments(
    '-mtune=generic', '-mtls-dialect=gnu2', '-mmemset-strategy=libcall:-1:noalign',
    '-mmemcpy-strategy=libcall:-1:noalign')
endif

# Compiled once, for the shared library and for the tests that reach inside it.
libbora_inside = static_library('bora-inside', pmd_sources, engine_sources, cdr_sources, dcps_sources,
  model_sources, filter_sources, xtypes_sources,
  builtin_types[1],
  link_whole: libbora_builtin,
  include_directories: [root_include, public_include],
  dependencies: library_deps,
  c_args: speed_args + lto_args,
  gnu_symbol_visibility: 'hidden',
  pic: true)
bora_inside_dep = declare_dependency(
  link_with: libbora_inside,
  link_args: '-fno-lto',
  sources: builtin_types[1],
  include_directories: [root_include, public_include],
  dependencies: library_deps)

# For the ports' tests and the floor benchmark, which take nothing else from the archive.
pmd_only = declare_dependency(link_with: libbora_inside, link_args: '-fno-lto',
                              include_directories: root_include, dependencies: pmd_deps)

libbora = shared_library('bora',
  link_whole: libbora_inside,
  dependencies: library_deps,
  # Symbols are bound at load time, and not by a worker's first call.
  # libmd is named again, to stay ahead of libbsd when the references to it come late.
  link_args: [speed_args, lto_args,
              '-Wl,--push-state,--no-as-needed,-lmd,--pop-state', '-Wl,-z,now',
              '-Wl,--version-script=' + meson.current_source_dir() / 'bora.map'],
  link_depends: 'bora.map',
  version: meson.project_version(),
  install: true)
bora_dep = declare_dependency(link_with: libbora, include_directories: public_include,
                              sources: builtin_types[1])
meson.override_dependency('bora', bora_dep)

subdir('cxx')
subdir('tools/cli')
subdir('package')
if not meson.is_subproject()
  subdir('examples')
endif
