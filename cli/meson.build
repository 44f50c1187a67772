cli_sources = []
subdir('core')
subdir('stream')
subdir('query')
subdir('tasks')
subdir('vision')
subdir('latent')
