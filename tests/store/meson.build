suites += {'store': files('bulk.c', 'caches.c', 'files.c', 'filling.c', 'points.c', 'syncs.c')}
threaded += {'store': files('bulk.c', 'filling.c', 'syncs.c')}
