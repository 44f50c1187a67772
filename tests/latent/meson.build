suites += {'latent': files('decompose.c', 'fixtures.c', 'project.c', 'threshold.c')}
