executable('bora-cost', 'main.c', bora_idl_generator.process(keyed_seq_idl),
           include_directories: root_include, dependencies: bora_dep, export_dynamic: true)
