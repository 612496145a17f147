subdir('common')
subdir('cdr')
subdir('floor')
subdir('perf')
subdir('scale')
if get_option('tests')
  subdir('peers')
  subdir('echo')
endif
