benchmarks += {'kernels': files('kernels.c')}
if not get_option('python')
  executable('bench-fit', 'fit.c', link_with: libspdlrr, dependencies: core_dep, build_by_default: false)
endif
