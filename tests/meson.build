add_languages('cpp', native: false)
criterion = dependency('criterion', include_type: 'system')

subdir('support')
subdir('unit/pmd')
subdir('unit/engine')
subdir('sim')
subdir('types')
subdir('interop')
