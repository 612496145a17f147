subdir('cdr')
subdir('idl')
