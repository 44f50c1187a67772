library_sources += files('error.c', 'isa.c', 'linalg.c', 'memory.c', 'pages.c', 'pool.c')
library_sources += files('parallel.c', 'threshold.c')
