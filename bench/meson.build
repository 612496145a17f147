subdir('common')
subdir('floor')
