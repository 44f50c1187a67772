suites += {'vision': files('descriptors.c', 'frames.c', 'pictures.c', 'videos.c')}
benchmarks += {'descriptors': files('bench.c')}
