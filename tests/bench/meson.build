benchmarks += {'kernels': files('kernels.c')}
