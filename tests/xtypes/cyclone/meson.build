cyclone_versions = static_library('cyclone-versions',
  custom_target('versions-cyclone', input: versions_idl, output: ['versions.c', 'versions.h'],
                command: [idlc, '@INPUT@']),
  dependencies: cyclone, override_options: ['warning_level=0', 'werror=false'])
