payload_sources = files('key.c', 'transcode.c', 'walk.c')
