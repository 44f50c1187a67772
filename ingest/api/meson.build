api_sources += files('files.c', 'images.c')
