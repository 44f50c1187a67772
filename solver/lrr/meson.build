library_sources += files(
  'cache.c',
  'coding.c',
  'dictionary.c',
  'factor.c',
  'factored.c',
  'keep.c',
  'krylov.c',
  'model.c',
  'model_bytes.c',
  'refresh.c',
  'rows.c',
  'share.c',
  'solve.c',
  'start.c',
  'svt.c',
  'tile.c',
)
simd_sources += files('row_kernel.c')
