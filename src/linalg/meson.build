numerics_sources += files('fourier.c', 'lapack.c', 'matching.c', 'matrix.c', 'order.c')
