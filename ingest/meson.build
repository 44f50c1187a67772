library_sources += files('lazy.c')

subdir('vision')
subdir('files')
subdir('api')
