library_sources += files(
  'graph.c',
  'kmeans.c',
  'matching.c',
  'ncut.c',
  'neighbours.c',
  'vectors.c',
)
