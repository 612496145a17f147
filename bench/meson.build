subdir('common')
subdir('cdr')
subdir('floor')
subdir('perf')
if get_option('tests')
  subdir('peers')
endif
