library_sources += files('admit.c', 'logs.c', 'spd.c', 'tangent.c')
simd_sources += files('log_kernel.c')
