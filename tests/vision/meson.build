suites += {
  'vision': files('descriptors.c', 'frames.c', 'pictures.c', 'segments.c', 'shots.c', 'videos.c'),
}
benchmarks += {'descriptors': files('bench.c')}
