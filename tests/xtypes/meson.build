# libbora hides these, and programs that share a process with Cyclone link the shared library.
xtypes_inside = declare_dependency(
  link_with: static_library('xtypes-inside',
                            objects: libbora_inside.extract_objects(xtypes_model_sources)))

test('xtypes-corpus',
     executable('xtypes-corpus', 'corpus.c', 'mirror.c', dependencies: [xtypes_inside, all_types],
                export_dynamic: true),
     args: [shared_files, extras_idl], suite: 'unit', timeout: 120)

versions_idl = custom_target(output: 'versions.idl', command: find_program('versions.sh'),
                             capture: true)
versions_code = custom_target('versions-bora', input: versions_idl,
                              output: ['versions.c', 'versions.h'],
                              command: [bora_idl, '-o', '@OUTDIR@', '@INPUT@'])
subdir('cyclone')
versions = static_library('versions', versions_code, dependencies: bora_inside_dep,
                          override_options: ['optimization=0', 'debug=false'])

test('xtypes-changes',
     executable('xtypes-changes', 'changes.c', 'pattern.c', catalog_sources,
                '../types/support/cyclone_peer.c', '../types/support/node.c', '../unit/pmd/sandbox.c',
                versions_code[1],
                link_whole: [versions, cyclone_versions],
                dependencies: [bora_inside_dep, idl_model_dep, cyclone], export_dynamic: true),
     args: versions_idl, suite: 'interop', timeout: 120)

test('xtypes',
     executable('xtypes-test', 'test_assignability.c', 'test_loading.c', 'test_lookup.c', 'text.c',
                '../sim/fixture.c', versions_code[1],
                link_with: versions, dependencies: [simulator, idl_model_dep, criterion]),
     suite: 'sim', timeout: 120)

subdir('fastdds')
