suites += {
  'tasks': files(
    'blobs.c',
    'classifying.c',
    'clustering.c',
    'evaluating.c',
    'graphs.c',
    'labellers.c',
  ),
}
