suites += {'workers': files('atoms.c', 'servers.c')}
