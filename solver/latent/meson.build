library_sources += files('decompose.c', 'input.c', 'penalty.c', 'problem.c', 'project.c', 'splitting.c', 'steps.c')
