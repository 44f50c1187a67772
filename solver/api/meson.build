api_sources += files('handles.c', 'latent.c', 'model.c', 'solver.c', 'tasks.c')
