library_sources += files('error.c', 'isa.c', 'linalg.c', 'memory.c', 'pool.c')
library_sources += files('parallel.c', 'threshold.c')
