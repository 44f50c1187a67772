library_sources += files('spd.c')
simd_sources += files('log_kernel.c')
