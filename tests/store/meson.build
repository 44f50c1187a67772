suites += {'store': files('bulk.c', 'caches.c', 'files.c', 'filling.c', 'points.c', 'syncs.c')}
