numerics_sources += files('fourier.c', 'lapack.c', 'matrix.c')
