executable('bora-cost', 'main.c', bora_idl_generator.process(keyed_seq_idl),
           dependencies: bora_dep, export_dynamic: true)
