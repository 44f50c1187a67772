suites += {'store': files('caches.c', 'files.c', 'filling.c', 'points.c')}
