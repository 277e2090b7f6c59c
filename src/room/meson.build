numerics_sources += files('align.c', 'apply.c', 'convolve.c', 'demix.c', 'detect.c', 'filter.c', 'fit.c', 'framing.c',
  'microphones.c', 'project.c', 'spectra.c', 'stft.c')
