library_sources += files(
  'evaluate.c',
  'learners.c',
  'sparse.c',
  'views.c',
)
