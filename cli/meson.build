cli_sources = []
subdir('core')
subdir('stream')
cli_sources += files(mpi.found() ? 'stream/ranks.c' : 'stream/ranks_absent.c')
subdir('query')
subdir('tasks')
subdir('vision')
subdir('latent')
