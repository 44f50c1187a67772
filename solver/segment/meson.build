library_sources += files(
  'borders.c',
  'cells.c',
  'enlarge.c',
  'merge.c',
  'partition.c',
  'pixels.c',
  'regions.c',
  'segment.c',
  'windows.c',
)
