library_sources += files('anderson.c', 'decompose.c', 'input.c', 'pace.c', 'penalty.c', 'problem.c', 'project.c', 'splitting.c', 'steps.c')
