library_sources += files('admit.c', 'cube.c', 'logs.c', 'spd.c', 'tangent.c')
simd_sources += files('log_kernel.c')
