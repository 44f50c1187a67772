support_sources += files('check.c', 'points.c')
