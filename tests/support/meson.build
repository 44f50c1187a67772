support_sources += files('check.c', 'folder.c', 'points.c')
