filter_sources = files('compile.c', 'constant.c', 'evaluate.c', 'field.c', 'scanner.c', 'value.c')
