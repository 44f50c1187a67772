suites += {'workers': files('atoms.c', 'servers.c')}
threaded += {'workers': files('servers.c')}
