api_sources += files('store.c')
