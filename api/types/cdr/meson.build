# What generated serialisers call. It needs nothing else of Bora's.
cdr_sources = files('key.c', 'key_payload.c', 'long_double.c', 'parameter.c', 'reader.c',
                    'storage.c', 'view.c', 'wstring.c')
cdr_deps = [dependency('libmd')]
