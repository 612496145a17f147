payload_sources = files('key.c', 'key_forms.c', 'locate.c', 'transcode.c', 'walk.c', 'writer.c')
