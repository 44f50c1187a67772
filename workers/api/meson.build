api_sources += files('client.c', 'store.c')
