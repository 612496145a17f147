subdir('common')
subdir('floor')
subdir('perf')
if get_option('tests')
  subdir('peers')
endif
