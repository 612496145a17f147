# What generated serialisers call. It needs nothing else of Bora's.
cdr_codec_sources = files('key.c', 'key_payload.c', 'reader.c', 'storage.c', 'view.c', 'wstring.c')

cdr_sources = cdr_codec_sources + files('ros.c', 'typed.c')
cdr_deps = [dependency('libmd')]
